"""Ops that reduce each row, or each column, to a value or to the index of one."""

from collections.abc import Iterator

from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Value
from compiler.dialect.types import I32, lane_count
from compiler.dialect.vpto.vector.rules import resized
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import BY_ROWS, IN_UB, LaneRun, numbers, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Size
from compiler.templates.constraints import Answer, each, given, laid_out, with_attribute
from compiler.templates.ops.limits import neutral
from compiler.templates.selection import template

_NUMBERS = numbers("src")
_COLUMNS_TO_ROW = IN_UB, BY_ROWS, _NUMBERS
_ROWS_TO_COLUMN = IN_UB, laid_out("src", "ND"), laid_out("dst", "ND DN"), _NUMBERS
_BEATS = {"max": "gt", "min": "lt"}


def _operation(t: Emitter) -> str:
    name = t.name.removeprefix("trow").removeprefix("tcol").removeprefix("arg")
    return {"sum": "add", "prod": "mul"}.get(name, name)


def _scope_unless_empty(t: Emitter, count: Size) -> Iterator[None]:
    """Where there is nothing to reduce, nothing is written."""
    for _ in t.when(count > 0):
        with t.vector_scope():
            yield


def _folded(t: Emitter, src: Tile, run: LaneRun, row: Size) -> Register:
    """The registers of a row, combined lane by lane into one."""
    if run.mask and run.is_one_register:
        return run.mask.load(src.pointer, src.offset(row))
    name = _operation(t)
    total = Mask.pattern(t, run.bits).full(neutral(name, src.element), src.element)
    for lanes in run.along(row, carry=[total]):
        more = lanes.load(src).apply(f"v{name}", total)
        total.set(more if run.mask else lanes.mask.choose(more, total))
    return total


def _product(factors: Register, count: Size) -> Register:
    """No instruction multiplies across lanes, so neighbours are multiplied until one is left."""
    ones = Mask.pattern(factors.t, factors.mask.bits).full(1, factors.element)
    lanes = lane_count(factors.value.type)
    factors = factors.mask.choose(factors, ones).under(ones.mask)
    most = min(count, lanes) if isinstance(count, int) else lanes
    for _ in range((most - 1).bit_length()):
        even, odd = factors.shuffle("vdintlv", ones)
        factors = even * odd
    return factors


def _across(t: Emitter, values: Register, count: Size) -> Register:
    name, element = _operation(t), values.element
    if name == "mul":
        return _product(values, count)
    if name == "add" and element.is_integer:
        element = resized(element, min(2 * element.bits, 32))
    return values.mask.make(f"vc{name}", element, values, values.mask)


def _store_first(t: Emitter, result: Register, dst: Tile, row: Size) -> None:
    first = Mask.pattern(t, dst.element.bits, "VL1")
    result.bitcast(dst.element).under(first).store_one(dst.pointer, dst.offset(row))


@template("trowsum trowprod trowmax trowmin", "reduce-rows", *_ROWS_TO_COLUMN)
def reduce_rows(t: Emitter) -> None:
    """A row's registers are combined lane by lane, and then the lanes of the result."""
    src, dst = t.tiles("src dst")
    for _ in _scope_unless_empty(t, src.cols):
        run = LaneRun(t, src.cols, src.element.bits)
        for row in t.range(src.rows):
            _store_first(t, _across(t, _folded(t, src, run, row), src.cols), dst, row)


@template("trowargmax trowargmin", "find-in-rows", *_ROWS_TO_COLUMN)
def find_in_rows(t: Emitter) -> None:
    """Each register's extreme and its index replace those found so far, if they beat them."""
    src, dst = t.tiles("src dst")
    for _ in _scope_unless_empty(t, src.cols):
        name, element = _operation(t), src.element
        run = LaneRun(t, src.cols, element.bits)
        first, first_index = Mask.pattern(t, element.bits, "VL1"), Mask.pattern(t, 32, "VL1")
        for row in t.range(src.rows):
            best, found = first.full(neutral(name, element), element), first_index.full(0, I32)
            for lanes in run.along(row, carry=[best, found]):
                extreme = lanes.load(src).apply(f"vc{name}").under(first)
                value, lane = extreme.shuffle("vdintlv", first.full(0, element))
                wins = value.compare(_BEATS[name], best)
                best.set(wins.choose(value, best))
                index = lane.bitcast(I32).under(first_index) + lanes.start
                found.set(wins.as_bits(32).choose(index, found))
            _store_first(t, found, dst, row)


@template("tcolsum tcolprod tcolmax tcolmin", "reduce-columns", *_COLUMNS_TO_ROW)
def reduce_columns(t: Emitter) -> None:
    """A register of columns is combined down the rows, in order."""
    src, dst = t.tiles("src dst")
    for _ in _scope_unless_empty(t, src.rows):
        for lanes in LaneRun(t, src.cols, src.element.bits).along():
            total = lanes.load(src)
            for row in t.range(src.rows, start=1, carry=[total]):
                total.set(total.apply(f"v{_operation(t)}", lanes.on(row).load(src)))
            lanes.store(dst, total)


def _has_constant_rows(tile: Value) -> Answer:
    rows = tile_type(tile).valid[0]
    return None if rows is None else rows > 0


@vector_template(
    "tcolsum",
    "sum-columns-in-pairs",
    with_attribute("isBinary", True),
    given("tmp"),
    BY_ROWS,
    _NUMBERS,
    each("src", "to have a constant, positive number of valid rows", _has_constant_rows),
    priority=1,
)
def sum_columns_in_pairs(t: Emitter) -> None:
    """Neighbouring rows are added into `tmp` until one is left, which rounds less."""
    src, tmp, dst = t.tiles("src tmp dst")
    for lanes in LaneRun(t, src.cols, src.element.bits).along():
        terms, count = src, src.type.valid[0] or 0
        while count > 1:
            count, is_odd = divmod(count, 2)
            for row in t.range(count - 1):
                pair = lanes.on(2 * row).load(terms) + lanes.on(2 * row + 1).load(terms)
                lanes.on(row).store(tmp, pair)
            total = lanes.on(2 * count - 2).load(terms) + lanes.on(2 * count - 1).load(terms)
            last = total + lanes.on(2 * count).load(terms) if is_odd else total
            lanes.on(count - 1).store(tmp, last)
            t.emit("mem_bar", kind="VST_VLD")
            terms = tmp
        lanes.store(dst, lanes.load(terms))


@template("tcolargmax tcolargmin", "find-in-columns", *_COLUMNS_TO_ROW)
def find_in_columns(t: Emitter) -> None:
    """Going down the rows, each lane notes the row in which it last beat its best."""
    src, dst = t.tiles("src dst")
    for _ in _scope_unless_empty(t, src.rows):
        name, every = _operation(t), Mask.pattern(t, src.element.bits)
        for lanes in LaneRun(t, src.cols, 32).along():
            best, found = lanes.load(src).under(every), lanes.mask.full(0, I32)
            for row in t.range(src.rows, start=1, carry=[best, found]):
                value = lanes.on(row).load(src).under(every)
                wins = value.compare(_BEATS[name], best)
                best.set(wins.choose(value, best))
                found.set(wins.as_bits(32).choose(lanes.mask.full(row, I32), found))
            lanes.store(dst, found)
