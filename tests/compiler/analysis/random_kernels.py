"""Seeded kernels of integers, control flow and views, and what the simulator sees them do.

Each integer is shown by a probe: an op that prints its own number and the integer.
"""

from random import Random

import numpy as np

from compiler.dialect.ir import functions
from compiler.simulator.launch import run_kernel
from compiler.simulator.machine.cores import Observer, Settings
from compiler.targets.a3 import A3
from tests.support import module_of

ARGUMENTS = (0, 1, 2, 7, 100, -3)
_BINARY = "addi subi muli andi ori xori maxsi minsi maxui minui".split()
_BY_CONSTANT = "divsi divui ceildivsi floordivsi remsi remui shli shrsi shrui muli addi".split()
_WHOLE, _PART = "!pto.tile_buf<vec, 8x64xf32>", "!pto.tile_buf<vec, 2x16xf32>"
_TENSOR, _WINDOW = "!pto.tensor_view<?x?xf32>", "!pto.partition_tensor_view<2x16xf32>"


class _Writer:
    def __init__(self, seed):
        self.random, self.lines, self.names = Random(seed), [], 0
        self.type = self.random.choice(["i8", "i32"])

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def new(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def constant(self, number, type=None):
        return self.new(f"arith.constant {number} : {type or self.type}")

    def shown(self, value):
        self.lines.append(f'pto.print ins("{len(self.lines)} %d", {value} : {self.type})')
        return value

    def index(self, values, count, step):
        """One of `count` multiples of `step`."""
        choice = self.random.choice(values)
        small = self.new(f"arith.remui {choice}, {self.constant(count)} : {self.type}")
        wide = self.new(f"arith.index_cast {small} : {self.type} to index")
        return self.new(f"arith.muli {wide}, {self.constant(step, 'index')} : index")

    def condition(self, values):
        predicate = self.random.choice(["eq", "ne", "slt", "sge", "ult", "ugt"])
        lhs, rhs = self.random.choices(values, k=2)
        return self.new(f"arith.cmpi {predicate}, {lhs}, {rhs} : {self.type}")

    def block(self, values, tiles, depth):
        values, tiles = list(values), list(tiles)
        kinds = [self.arithmetic] * 5 + [self.transfer, self.allocation, self.call]
        for _ in range(self.random.randint(3, 6)):
            self.random.choice(kinds + [self.loop, self.branch] * depth)(values, tiles, depth)
        return self.random.choice(values[-3:]), self.random.choice(tiles)

    def arithmetic(self, values, _tiles, _depth):
        random = self.random
        lhs, rhs = random.choices(values[-5:], k=2)
        text = random.choice(
            [
                lambda: f"{random.choice(_BINARY)} {lhs}, {rhs}",
                lambda: (
                    f"{random.choice(_BY_CONSTANT)} {lhs}, {self.constant(random.randint(1, 6))}"
                ),
                lambda: f"select {self.condition(values)}, {lhs}, {rhs}",
            ]
        )()
        values.append(self.shown(self.new(f"arith.{text} : {self.type}")))

    def call(self, values, _tiles, _depth):
        given, type = self.random.choice(values), self.type
        values.append(self.shown(self.new(f"func.call @twice({given}) : ({type}) -> {type}")))

    def allocation(self, values, tiles, _depth):
        address = self.new(f"arith.index_cast {self.index(values, 3, 1024)} : index to i64")
        tiles.append(self.new(f"pto.alloc_tile addr = {address} : {_WHOLE}"))

    def transfer(self, values, tiles, _depth):
        tile, sizes = self.random.choice(tiles), [self.constant(n, "index") for n in (2, 16)]
        corners = [f"{self.index(values, 3, 2)}, {self.index(values, 4, 16)}" for _ in range(2)]
        part = self.new(f"pto.subview {tile}[{corners[0]}] sizes [2, 16] : {_WHOLE} -> {_PART}")
        window = self.new(
            f"pto.partition_view %view, offsets = [{corners[1]}], sizes = [{', '.join(sizes)}]"
            f" : {_TENSOR} -> {_WINDOW}"
        )
        self.lines.append(f"pto.tload ins({window} : {_WINDOW}) outs({part} : {_PART})")

    def loop(self, values, tiles, depth):
        random, types = self.random, f"{self.type}, {_WHOLE}"
        lower, step = self.constant(random.randint(-4, 4)), self.constant(random.randint(1, 3))
        upper = self.constant(random.randint(0, 24))
        if random.random() < 0.4:
            upper = self.new(f"arith.minsi {upper}, {random.choice(values)} : {self.type}")
        counter, number, tile, *results = (self.name() for _ in range(5))
        self.lines.append(
            f"{', '.join(results)} = scf.for {counter} = {lower} to {upper} step {step} "
            f"iter_args({number} = {random.choice(values)}, {tile} = {random.choice(tiles)}) "
            f"-> ({types}) : {self.type} {{"
        )
        inner = [*values, self.shown(counter), self.shown(number)]
        self.lines.append(
            f"scf.yield {', '.join(self.block(inner, [*tiles, tile], depth - 1))} : {types}\n}}"
        )
        values.append(self.shown(results[0]))
        tiles.append(results[1])

    def branch(self, values, tiles, depth):
        results, types = [self.name(), self.name()], f"{self.type}, {_WHOLE}"
        self.lines.append(f"{', '.join(results)} = scf.if {self.condition(values)} -> ({types}) {{")
        for end in ("} else {", "}"):
            self.lines.append(
                f"scf.yield {', '.join(self.block(values, tiles, depth - 1))} : {types}\n{end}"
            )
        values.append(self.shown(results[0]))
        tiles.append(results[1])

    def text(self):
        one, rows, cols = (self.constant(n, "index") for n in (1, 8, 64))
        self.lines.append(
            f"%view = pto.make_tensor_view %gm, shape = [{rows}, {cols}], "
            f"strides = [{cols}, {one}] : {_TENSOR}"
        )
        tile = self.new(f"pto.alloc_tile addr = {self.constant(0, 'i64')} : {_WHOLE}")
        values = [self.shown("%n"), self.shown(self.constant(self.random.randint(-9, 40)))]
        self.block(values, [tile], depth=2)
        self.transfer(values, [tile], 0)
        type, body = self.type, "\n".join(self.lines)
        return f"""func.func @kernel(%gm: !pto.ptr<f32>, %n: {type}) {{\n{body}\nreturn\n}}
            func.func private @twice(%x: {type}) -> {type} {{
              %y = arith.addi %x, %x : {type}
              return %y : {type}
            }}"""


def random_kernel(seed):
    return functions(module_of(_Writer(seed).text(), "a3"))[0]


class Seen(Observer):
    def __init__(self):
        self.numbers = []  # each probe that ran, with its number
        self.accesses = []  # each op that ran, with whether it wrote and its bytes

    def access(self, core, access, is_write):
        starts = access.element_offsets().reshape(-1, 1) + access.start.offset
        touched = set((starts + np.arange(access.dtype.itemsize)).ravel().tolist())
        self.accesses.append((core.op, is_write, touched))


def simulated(function, argument):
    seen = Seen()
    probes = {op.attr("format").split()[0]: op for op in function.nested("pto.print")}

    def show(text):
        probe, number = text.split()
        seen.numbers.append((probes[probe], int(number)))

    run_kernel(
        [function], A3, [np.zeros(512, np.float32), argument], Settings(output=show, observer=seen)
    )
    return seen


def bytes_of(region):
    lines = [region.start]
    for times, pitch in region.axes:
        lines = [line + pitch * n for line in lines for n in range(times)]
    return {line + n for line in lines for n in range(region.run)}
