"""Kernels of vector ops on tiles that they place themselves, run with and without fusion."""

import random
import re
from collections import namedtuple

import pto_ls
from compiler.simulator.comparison.results import Tolerance
from compiler.simulator.comparison.versions import Version, judge, run_pair
from compiler.simulator.machine.cores import Settings
from pto_ls.api.arguments import choose_arguments
from tests.support import compiled, kernel

OPTIONS = {"level": "level3", "backend": "vpto", "sync": "insert"}
SLOT = 16384
Tile = namedtuple("Tile", "name type shape valid element address")


class Chain:
    """Each method adds a statement. `at` is the number of a slot of UB."""

    def __init__(self):
        self.lines, self.parameters, self.constants, self.count = [], [], {}, 0

    def constant(self, number, type="index"):
        return self.constants.setdefault((number, type), f"%c{len(self.constants)}")

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def number(self, given):
        return given if isinstance(given, str) else self.constant(given)

    def tile(self, at, shape, element="f32", valid=None):
        (rows, cols), valid, name = shape, valid or shape, self.fresh()
        type = (
            f"!pto.tile_buf<loc=vec, dtype={element}, rows={rows}, cols={cols}, v_row=?, v_col=?, "
            f"blayout={'col' if cols == 1 else 'row'}_major, slayout=none_box, fractal=512, pad=0>"
        )
        address = self.constant(int(at * SLOT), "i64")
        extents = f"valid_row = {self.number(valid[0])} valid_col = {self.number(valid[1])}"
        self.lines.append(f"{name} = pto.alloc_tile addr = {address} {extents} : {type}")
        return Tile(name, type, shape, valid, element, at)

    def window(self, tile):
        pointer, view, part = self.fresh(), self.fresh(), self.fresh()
        self.parameters.append(f"{pointer}: !pto.ptr<{tile.element}>")
        rows, cols, zero, one = map(self.constant, (*tile.shape, 0, 1))
        strides = f"[{one}, {rows}] {{layout = #pto.layout<dn>}}"
        strides = strides if tile.shape[1] == 1 else f"[{cols}, {one}]"
        whole = f"!pto.tensor_view<?x?x{tile.element}>"
        sizes = "x".join("?" if isinstance(n, str) else str(n) for n in tile.valid)
        type = f"!pto.partition_tensor_view<{sizes}x{tile.element}>"
        self.lines += [
            f"{view} = pto.make_tensor_view {pointer}, shape = [{rows}, {cols}], "
            f"strides = {strides} : {whole}",
            f"{part} = pto.partition_view {view}, offsets = [{zero}, {zero}], "
            f"sizes = [{', '.join(map(self.number, tile.valid))}] : {whole} -> {type}",
        ]
        return f"{part} : {type}"

    def load(self, *described, **more):
        tile = self.tile(*described, **more)
        window = self.window(tile)
        self.lines.append(f"pto.tload ins({window}) outs({tile.name} : {tile.type})")
        return tile

    def store(self, tile):
        window = self.window(tile)
        self.lines.append(f"pto.tstore ins({tile.name} : {tile.type}) outs({window})")

    def op(self, name, *sources, into):
        """`into` is a tile, or the slot of one that is like the first source."""
        if not isinstance(into, Tile):
            first = sources[0]
            into = self.tile(into, first.shape, first.element, first.valid)
        given = [
            (each.name, each.type)
            if isinstance(each, Tile)
            else (self.constant(each, into.element), into.element)
            for each in sources
        ]
        names, types = (", ".join(part) for part in zip(*given, strict=True))
        self.lines.append(f"pto.{name} ins({names} : {types}) outs({into.name} : {into.type})")
        return into

    def reduce(self, name, source, at):
        scratch = self.tile(9, source.shape, source.element)
        column = self.tile(at, (source.shape[0], 1), source.element, (source.valid[0], 1))
        return self.op(name, source, scratch, into=column)

    def convert(self, source, element, at):
        return self.op("tcvt", source, into=self.tile(at, source.shape, element, source.valid))

    def start_loop(self):
        zero, two, one = map(self.constant, (0, 2, 1))
        self.lines.append(f"scf.for {self.fresh()} = {zero} to {two} step {one} {{")

    def unknown(self, number):
        """An index that the compiler cannot fold: the block's number is taken from it."""
        block, index, total = self.fresh(), self.fresh(), self.fresh()
        self.lines += [
            f"{block} = pto.get_block_idx",
            f"{index} = arith.index_cast {block} : i64 to index",
            f"{total} = arith.subi {self.constant(number)}, {index} : index",
        ]
        return total

    @property
    def text(self):
        constants = [f"{c} = arith.constant {n} : {t}" for (n, t), c in self.constants.items()]
        attributes = "pto.kernel_kind = #pto.kernel_kind<vector>"
        return kernel("\n".join(constants + self.lines), ", ".join(self.parameters), attributes)

    def compiled(self, **more):
        options = {"op_fusion": True, "output": "vpto", "verify": False, **OPTIONS, **more}
        return compiled(self.text, "a5", **options)

    def fused(self, **more):
        """The vector instructions after fusion, which must give the same bits and not race."""
        texts = self.compiled(op_fusion=False), self.compiled(**more)
        kernels = [pto_ls.parse(text, "a5").kernel("kernel") for text in texts]
        versions = (Version("kernel", each.parts, each.arch, races=True) for each in kernels)
        arguments = choose_arguments(pto_ls.parse(self.text, "a5").kernel("kernel"), blocks=1)
        before, after = run_pair(*versions, arguments.values, Settings(1))
        known = {each.code for each in before.findings}
        new = [f"{each.code}: {each.message}" for each in after.findings if each.code not in known]
        assert not new, new
        judgement = judge(before, after, Tolerance())
        assert judgement.verdict == "same", judgement.summary
        return " ".join(re.findall(r"pto\.(v(?!reg)\w+|mem_bar|\w+_flag)", texts[1]))


def random_chain(seed):
    """Results go to any of a few slots, so tiles often lie where others did, or still do."""
    choose, chain = random.Random(seed), Chain()
    shape = choose.choice([(8, 16), (16, 32), (8, 64), (16, 128), (8, 160), (8, 320)])
    rows = choose.choice([shape[0], shape[0], shape[0], 5, chain.unknown(3)])
    cols = choose.choice([shape[1]] * 4 + [shape[1] - 8, chain.unknown(shape[1] - 8)])
    valid = rows, cols
    # All slots start with data, so that a store which is wrongly dropped shows.
    tiles = [chain.load(at, shape, valid=valid) for at in range(5)]
    row = chain.load(6, (1, shape[1]), valid=(1, cols))
    column = first_column = chain.load(7, (shape[0], 1), valid=(rows, 1))
    recent, loops = tiles[0], choose.random() < 0.4
    if loops:
        chain.start_loop()
    for _ in range(choose.randint(4, 10)):
        at, other, kind = choose.randrange(5), choose.choice(tiles), choose.randrange(11)
        source = recent if choose.random() < 0.8 else choose.choice(tiles)
        if kind < 2:
            name = choose.choice(["tadd", "tsub", "tmul", "tmax"])
            recent = chain.op(name, source, other, into=at)
        elif kind == 2:
            recent = chain.op(choose.choice(["tmuls", "tsubs", "tmins"]), source, 0.75, into=at)
        elif kind == 3:
            recent = chain.op(choose.choice(["tabs", "tneg", "tmov"]), source, into=at)
        elif kind == 4:
            recent = chain.op("trowexpandsub", source, column, into=at)
        elif kind == 5:
            first_row = chain.tile(other.address, row.shape, valid=row.valid)
            factors = choose.choice([row, row, first_row if other.address != at else row])
            recent = chain.op("tcolexpandmul", source, factors, into=at)
        elif kind == 6:
            name = choose.choice(["trowsum", "trowmax"])
            column = chain.reduce(name, source, choose.choice([7, 8]))
        elif kind == 7:
            half = chain.convert(source, choose.choice(["f16", "bf16"]), choose.choice([5, at]))
            recent = chain.convert(half, "f32", (at + 1) % 5)
            if half.address == at:
                chain.op("texpands", 2.0, into=tiles[at])
        elif kind == 8:
            chain.store(source)
        elif kind == 9:
            chain.load(at, shape, valid=valid)
        else:
            recent = chain.op("tadds", source, 1.0, into=10)
            chain.op("texpands", 0.5, into=tiles[at])
    if loops:
        chain.lines.append("}")
    chain.store(tiles[0] if loops else recent)
    chain.store(choose.choice([*tiles, first_column]))
    return chain
