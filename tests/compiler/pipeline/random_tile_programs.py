"""Seeded kernels of tile ops on subviews, `?` extents, helpers and extreme values.

Each operand is loaded from a slot of its own in a buffer, and stored there again after the op. A
subview's whole parent is, so a write outside the subview shows.
"""

from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from tests.compiler.templates.lowering import with_constants

DTYPES = {"f32": np.float32, "f16": np.float16, "i32": np.int32, "i16": np.int16, "ui8": np.uint8}
FLOATS = ["f32", "f16"]
NUMBERS = [*FLOATS, "i32", "i16"]
SLOT, SLOTS = 8192, 12  # in elements; in each buffer
_EXTREMES = [np.inf, -np.inf, np.nan, 0.0, -0.0, 1e8, -1e10, 3e38, 65504, 1e-40, 6e-8, 2.5, -0.5]
_VIEW = "!pto.tensor_view<?x?x{}>"


def buffers(seed):
    """One for each element type; the kernel's last argument is zero."""
    generator, made = np.random.default_rng(seed), []
    for name, dtype in DTYPES.items():
        count = SLOT * SLOTS
        if name in FLOATS:
            plain, extreme = generator.normal(0, 40, count), generator.choice(_EXTREMES, count)
        else:
            span = np.iinfo(dtype)
            plain = generator.integers(max(span.min, -300), min(span.max, 300), count)
            extreme = generator.choice([span.min, span.max, 0, 1], count)
        with np.errstate(over="ignore"):
            made.append(np.where(generator.random(count) < 0.2, extreme, plain).astype(dtype))
    return made


class Tile(NamedTuple):
    name: str
    type: str


def _typed(*tiles):
    return f"{', '.join(t.name for t in tiles)} : {', '.join(t.type for t in tiles)}"


def _block(element):
    return 32 // np.dtype(DTYPES[element]).itemsize


class Program:
    def __init__(self, seed):
        self.random = Random(seed)
        self.lines, self.stores, self.helpers = [], [], []
        self.names = self.slots = 0

    def text(self, backend, steps=2):
        for _ in range(steps):
            self.random.choice(_STEPS)(self)
            self.lines += self.stores
            self.stores = []
        pointers = ", ".join(f"%{name}: !pto.ptr<{name}>" for name in DTYPES)
        body = with_constants("\n".join(self.lines))
        return f"""module attributes {{pto.backend = "{backend}"}} {{
            {"".join(self.helpers)}
            func.func @kernel({pointers}, %zero: index)
              attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
            {body}
            return
            }}
        }}"""

    def new(self, text):
        self.names += 1
        self.lines.append(f"%v{self.names} = {text}")
        return f"%v{self.names}"

    def hidden(self, number):
        """A number that the compiler cannot see."""
        return self.new(f"arith.addi %zero, #{number} : index")

    def size(self, element):
        return self.random.randint(1, 5), self.random.choice(
            [1, 3, _block(element), 2 * _block(element), 70, 131]
        )

    def loaded(self, tile, element, rows, cols, *, by_columns=False):
        start = self.new(
            f"pto.addptr %{element}, #{self.slots * SLOT} : <{element}> -> <{element}>"
        )
        self.slots += 1
        strides = f"#1, #{rows}" if by_columns else f"#{cols}, #1"
        layout = f"{{layout = #pto.layout<{'dn' if by_columns else 'nd'}>}}"
        whole, shape = _VIEW.format(element), f"[#{rows}, #{cols}]"
        view = self.new(
            f"pto.make_tensor_view {start}, shape = {shape}, strides = [{strides}] {layout} : {whole}"
        )
        type = f"!pto.partition_tensor_view<{rows}x{cols}x{element}>"
        part = self.new(
            f"pto.partition_view {view}, offsets = [#0, #0], sizes = {shape} : {whole} -> {type}"
        )
        self.lines.append(f"pto.tload ins({part} : {type}) outs({_typed(tile)})")
        self.stores.append(f"pto.tstore ins({_typed(tile)}) outs({part} : {type})")
        return tile

    def tile(self, element, rows, cols, options="", *, shape=None):
        """A tile with this valid shape, which comes about in one of many ways."""
        random, block = self.random, _block(element)
        shape = shape or (
            rows + random.randint(0, 2),
            cols + -cols % block + random.choice([0, block]),
        )
        extents = random.choice(["static", "static", "constant", "hidden"])
        valid = f"{rows}x{cols}" if extents == "static" else "?x?"
        given = [self.hidden(n) if extents == "hidden" else f"#{n}" for n in (rows, cols)]

        def type(shape, valid=None):
            stated = f", valid={valid}" if valid else ""
            return f"!pto.tile_buf<vec, {shape[0]}x{shape[1]}x{element}{stated}{options}>"

        if random.random() < 0.4:
            operands = "" if extents == "static" else "valid_row = {} valid_col = {}".format(*given)
            made = type(shape, valid)
            tile = Tile(self.new(f"pto.alloc_tile {operands} : {made}"), made)
            return self.loaded(tile, element, rows, cols)
        shapes = [shape]
        for _ in range(random.choice([1, 1, 2])):
            shapes.insert(
                0, (shapes[0][0] + random.randint(0, 2), shapes[0][1] + random.choice([0, block]))
            )
        tile = Tile(self.new(f"pto.alloc_tile : {type(shapes[0])}"), type(shapes[0]))
        self.loaded(tile, element, *shapes[0])
        for outer, inner in pairwise(shapes):
            corner = (random.choice([0, a - b]) for a, b in zip(outer, inner, strict=True))
            offsets = ", ".join(
                self.hidden(n) if random.random() < 0.3 else f"#{n}" for n in corner
            )
            made, operands = type(inner), ""
            if inner is shapes[-1]:
                made = type(inner, "?x?" if extents == "hidden" else f"{rows}x{cols}")
                operands = f"valid [{', '.join(given)}]"
            cut = f"pto.subview {tile.name}[{offsets}] sizes {list(inner)} {operands}"
            tile = Tile(self.new(f"{cut} : {tile.type} -> {made}"), made)
        if random.random() < 0.15:
            never = self.new("arith.cmpi ne, %zero, #0 : index")
            arm = f"{{ scf.yield {_typed(tile)} }}"
            tile = Tile(self.new(f"scf.if {never} -> ({tile.type}) {arm} else {arm}"), tile.type)
        return tile

    def column(self, element, rows):
        type = f"!pto.tile_buf<vec, 16x1x{element}, valid={rows}x1, blayout=col_major>"
        tile = Tile(self.new(f"pto.alloc_tile : {type}"), type)
        return self.loaded(tile, element, rows, 1, by_columns=True)

    def place(self, statement, *operands):
        """Runs the statement as it is, in a loop of one trip, or in a helper."""
        how = self.random.choice(["plain", "plain", "loop", "helper"])
        if how == "helper":
            name = f"@helper{len(self.helpers)}"
            parameters = ", ".join(f"{t.name}: {t.type}" for t in operands)
            self.helpers.append(
                f"func.func private {name}({parameters}) {{\n{statement}\nreturn\n}}\n"
            )
            names, types = _typed(*operands).split(" : ")
            statement = f"func.call {name}({names}) : ({types}) -> ()"
        elif how == "loop":
            statement = f"scf.for %trip = #0 to {self.hidden(1)} step #1 {{\n{statement}\n}}"
        self.lines.append(statement)

    def op(self, name, sources, dst, attributes=""):
        statement = f"pto.{name} ins({_typed(*sources)}) outs({_typed(dst)}) {attributes}"
        self.place(statement, *sources, dst)


def _binary(p):
    element = p.random.choice(NUMBERS)
    *sources, dst = (p.tile(element, *size) for size in [p.size(element)] * 3)
    p.op(p.random.choice(["tadd", "tsub", "tmul", "tmax", "tmin"]), sources, dst)


def _remainder(p):
    element, name = p.random.choice(FLOATS), p.random.choice(["fmod", "rem"])
    *sources, dst = (p.tile(element, *size) for size in [p.size(element)] * 3)
    is_precise = element == "f32" and p.random.random() < 0.5
    precision = f"{{precisionType = #pto<{name}_precision high_precision>}}"
    p.op(f"t{name}", sources, dst, precision * is_precise)


def _convert(p):
    source, target = p.random.choice(
        [
            *[("f32", target) for target in ("f16", "i32", "i16", "f32")],
            *[("f16", target) for target in ("f32", "i32", "i16", "ui8")],
            *[("i32", target) for target in ("f32", "i16", "ui8")],
            *[("i16", target) for target in ("f16", "f32", "i32", "ui8")],
        ]
    )
    rows, cols = p.size(source)
    shape = rows + 1, cols + -cols % 32
    src, dst = (p.tile(element, rows, cols, shape=shape) for element in (source, target))
    rounding = p.random.choice("NONE RINT ROUND FLOOR CEIL TRUNC ODD".split())
    saturation = p.random.choice(["ON", "OFF"])
    modes = f"{{rmode = #pto<round_mode {rounding}>, satmode = #pto<saturation_mode {saturation}>}}"
    p.place(f"pto.tcvt ins({src.name} {modes} : {src.type}) outs({_typed(dst)})", src, dst)


def _by_row(p):
    element = p.random.choice(FLOATS)
    (rows, cols), block = p.size(element), _block(element)
    if p.random.random() < 0.4:
        narrow = p.column(element, rows)
    else:
        narrow = p.tile(element, rows, p.random.choice([1, block]))
    wide, dst = p.tile(element, rows, cols), p.tile(element, rows, cols)
    sources = p.random.sample([wide, narrow], 2)
    p.op(p.random.choice(["trowexpandsub", "trowexpanddiv"]), sources, dst)


def _by_column(p):
    element = p.random.choice(NUMBERS)
    rows, cols = p.size(element)
    src, dst = p.tile(element, rows, cols), p.tile(element, 1, cols)
    p.op(p.random.choice(["tcolmax", "tcolmin"]), [src], dst)
    p.op("tcolexpand", [dst], p.tile(element, rows, cols))


def _reduce_rows(p):
    element = p.random.choice(NUMBERS)
    rows, cols = p.size(element)
    src, dst = p.tile(element, rows, cols), p.tile(element, rows, 1)
    p.op(p.random.choice(["trowmax", "trowmin"]), [src], dst)


def _pad(p):
    element = p.random.choice(NUMBERS)
    rows, cols = p.size(element)
    shape = rows + 2, cols + -cols % _block(element) + _block(element)
    pad = f", pad={p.random.randint(1, 3)}"
    dst = p.tile(element, rows + p.random.randint(0, 2), shape[1], pad, shape=shape)
    p.op("tfillpad", [p.tile(element, rows, cols, shape=shape)], dst)


def _by_pattern(p):
    element, name = p.random.choice(NUMBERS), p.random.choice(["tgather", "tscatter"])
    pattern, axis = p.random.choice(["P0101", "P1010", "P0100"]), p.random.choice(["row", "col"])
    rows, cols = p.random.randint(1, 3), _block(element) * p.random.choice([1, 3, 9])
    period = 4 // pattern.count("1")
    dense = p.tile(element, rows, cols, shape=(rows + 1, cols))
    sparse = p.tile(element, *((rows, cols * period) if axis == "row" else (rows * period, cols)))
    src, dst = (sparse, dense) if name == "tgather" else (dense, sparse)
    mask = f"{{maskPattern = #pto.mask_pattern<{pattern}>}}"
    p.place(
        f'pto.{name} ins({src.name}, {mask} : {src.type}, "{axis}") outs({_typed(dst)})', src, dst
    )


def _copy_part(p):
    element = p.random.choice(FLOATS)
    rows, cols = p.size(element)
    corner = p.random.randint(0, 2), p.random.choice([0, 1, 5, _block(element)])
    at = [Tile(p.random.choice([p.hidden(n), f"#{n}"]), "index") for n in corner]
    block = _block(element)
    part = p.tile(element, rows, cols, shape=(rows, cols + -cols % block))
    whole = p.tile(element, rows + corner[0], cols + -cols % block + corner[1])
    name, src, dst = p.random.choice([("textract", whole, part), ("tinsert", part, whole)])
    p.lines.append(f"pto.{name} ins({_typed(src, *at)}) outs({_typed(dst)})")


def _partial(p):
    element = p.random.choice(NUMBERS)
    rows, cols = p.size(element)
    shape = rows, cols + -cols % _block(element)
    smaller = p.random.choice(
        [(p.random.randint(1, rows), cols), (rows, p.random.randint(1, cols))]
    )
    sources = [p.tile(element, *size, shape=shape) for size in ((rows, cols), smaller)]
    dst = p.tile(element, rows, cols, shape=shape)
    p.op(p.random.choice(["tpartadd", "tpartmax"]), p.random.sample(sources, 2), dst)


def _transpose(p):
    element = p.random.choice(NUMBERS)
    rows, cols = p.random.randint(1, 9), p.random.randint(1, 20)
    p.op("ttrans", [p.tile(element, rows, cols)], p.tile(element, cols, rows))


def _move_columns(p):
    """Between the upper or lower halves of two column-major tiles."""
    element = p.random.choice(NUMBERS)
    block, halves = _block(element), []
    whole, half = (
        f"!pto.tile_buf<vec, {rows}x3x{element}, blayout=col_major>" for rows in (2 * block, block)
    )
    for _ in range(2):
        tile = Tile(p.new(f"pto.alloc_tile : {whole}"), whole)
        p.loaded(tile, element, 2 * block, 3, by_columns=True)
        cut = f"pto.subview {tile.name}[#{p.random.choice([0, block])}, #0] sizes [{block}, 3]"
        halves.append(Tile(p.new(f"{cut} : {whole} -> {half}"), half))
    p.op("tmov", halves[:1], halves[1])


def _negate_bits(p):
    src, dst = (p.tile("f32", *size) for size in [p.size("f32")] * 2)
    src, dst = (
        Tile(p.new(f"pto.bitcast {_typed(tile)} -> {type}"), type)
        for tile in (src, dst)
        for type in [tile.type.replace("f32", "i32")]
    )
    p.op("tnot", [src], dst)


def _select(p):
    element = p.random.choice(FLOATS)
    rows, cols = p.size(element)
    shape = rows, cols + -cols % 32
    *sources, dst = (p.tile(element, rows, cols, shape=shape) for _ in range(3))
    type = f"!pto.tile_buf<vec, {rows}x{shape[1]}xui8, valid={rows}x{-(-cols // 8)}>"
    mask = Tile(p.new(f"pto.alloc_tile : {type}"), type)
    names, types = _typed(*sources).split(" : ")
    p.lines.append(
        f"pto.tcmp ins({names} {{cmpMode = #pto<cmp lt>}} : {types}) outs({_typed(mask)})"
    )
    p.op("tsel", [mask, *sources], dst)


def _concatenate(p):
    element = p.random.choice(NUMBERS)
    (rows, first), second = p.size(element), p.random.randint(1, 70)
    *sources, dst = (p.tile(element, rows, cols) for cols in (first, second, first + second))
    p.op("tconcat", sources, dst)


_STEPS = [
    _move_columns,
    _negate_bits,
    _select,
    _concatenate,
    _binary,
    _remainder,
    _convert,
    _by_row,
    _by_column,
    _reduce_rows,
    _pad,
    _by_pattern,
    _copy_part,
    _partial,
    _transpose,
]
