"""Tiles that show the memory of another tile: a part of it, or in another shape or type."""

from dataclasses import replace
from math import gcd
from operator import attrgetter

from compiler.chip import BLOCK_BYTES, Pipe
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces import integers
from compiler.dialect.interfaces.views import Reinterprets, Slices
from compiler.dialect.kinds import INDEX, NUMBER, TILE, Kind
from compiler.dialect.properties import INT64_LIST
from compiler.dialect.rules import (
    agree,
    changed_in,
    describe,
    elements_where,
    of_kind,
    one_per_dimension,
    same_element,
    same_element_size,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Counterpart, ImpliedResult, Trait
from compiler.dialect.standard import arith
from compiler.dialect.tile.rules import identical_valid_shape, same_shape
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS, VALID_TOGETHER, valid_extents_fit
from compiler.dialect.types import (
    NONE_BOX,
    ROW_MAJOR,
    TILE_DEFAULTS,
    Dim,
    Scalar,
    TileType,
    VectorType,
    element_of,
    space_of,
    spell_shape,
)
from compiler.integers.domain import Congruence
from compiler.wording import in_bytes


def is_one_line(tile: TileType) -> bool:
    """Whether it is one row, or one column of a column-major tile, and so never has gaps."""
    return tile.slayout == NONE_BOX and tile.shape[tile.blayout != ROW_MAJOR] == 1


def turns(cast: OpLike) -> bool:
    """Whether a `treshape` only reads rows as columns, or columns as rows."""
    src, result = cast.tile("src"), cast.tile("result")
    return {src.layout, result.layout} == {"ND", "DN"} and src.shape == result.shape[::-1]


def keeps_strides(cast: OpLike) -> bool:
    """Whether a `treshape` or `bitcast` leaves each element where it is, and so skips any gaps."""
    src, result = cast.tile("src"), cast.tile("result")
    is_alike = (src.shape, src.layout) == (result.shape, result.layout)
    return (is_alike or turns(cast)) and element_of(src).bits == element_of(result).bits


def _same_space(names: str) -> Rule:
    return agree(names, "memory-space", "loc", space_of)


def _same_configuration(names: str) -> list[Rule]:
    return [agree(names, "tile-layout", key, attrgetter(key)) for key in TILE_DEFAULTS]


def _part_type(op: OpLike) -> TileType:
    source, sizes = op.tile("source"), op.attr("sizes")
    if len(sizes) != 2:
        return source  # the rules say what is wrong
    rows, cols = (
        op.constants(name)[0] if op.has(name) else size
        for name, size in zip(VALID_OPERANDS, sizes, strict=True)
    )
    return replace(source, shape=sizes, valid=(rows, cols))


def _sizes_are_the_shape(op: Site) -> Faults:
    sizes, result = op.attr("sizes"), op.tile("result")
    if len(sizes) != 2 or min(sizes) <= 0:
        message = f"`sizes` is {list(sizes)}, but must be two positive numbers: rows and columns"
        yield Fault("attribute-value", message, "sizes")
    elif sizes != result.shape:
        message = f"the result is {spell_shape(result.shape)}, but `sizes` is {spell_shape(sizes)}"
        yield Fault("tile-shape", message, "result")


def _valid_shape_follows_operands(op: Site) -> Faults:
    def extent(operand: str, written: Dim, size: int) -> Dim:
        if op.has(operand):
            return op[operand].folded
        return size if written is None else min(written, size)  # any static extent may be stated

    result = op.tile("result")
    rows, cols = map(extent, VALID_OPERANDS, result.valid, result.shape)
    if (rows, cols) != result.valid:
        cause = "`valid` makes it" if op.has("valid_row") else "without `valid` it is at most"
        message = (
            f"the result has valid shape {spell_shape(result.valid)}, "
            f"but {cause} {spell_shape((rows, cols))}"
        )
        yield Fault(
            "valid-shape", message, "result", instead=replace(result, valid=(rows, cols)).text
        )


def _cuts_between_boxes(op: Site) -> Faults:
    box, sizes = op.tile("source").box, op.attr("sizes")
    for axis, (offset, size, unit) in enumerate(zip(op.all("offsets"), sizes, box, strict=True)):
        whole = f"a multiple of {unit}, as {op['source']} is stored in {spell_shape(box)} boxes"
        start = offset.folded or 0
        if start < 0:
            message = f"{describe('offset', offset)} is {start}, but must be 0 or more"
            yield Fault("operand-value", message, "offsets", axis)
        elif size % unit:
            yield Fault("alignment", f"the size {size} must be {whole}", "sizes")
        elif start % unit:
            message = f"{describe('offset', offset)} is {start}, but must be {whole}"
            yield Fault("alignment", message, "offsets", axis)


def _is_plain(element: Scalar) -> bool:
    return element.is_integer or element.spelling in ("f16", "bf16", "f32", "f64")


def _size(tile: TileType) -> int:
    """In bytes; an element narrower than a byte still takes one."""
    return tile.rows * tile.cols * max(element_of(tile).bytes, 1)


def _changes_element_within_source(op: Site) -> Faults:
    src, result = op.tile("src"), op.tile("result")
    if src.element == result.element:
        message = (
            f"{op['src']} already holds {src.element}; `pto.bitcast` must change the element "
            "type, and `pto.treshape` changes shape or layout"
        )
        yield Fault("element-type", message, "result")
    elif _size(result) > _size(src):
        message = (
            f"the result takes {in_bytes(_size(result))}, "
            f"but {op['src']} has only {in_bytes(_size(src))}"
        )
        yield Fault("tile-shape", message, "result")


def _corner_address(op: OpLike) -> integers.IntegerSemantics:
    """The source may have the strides of a larger tile, but its lines are always whole blocks."""
    size = op.element("source").bytes
    steps = [
        Congruence(0, size) if stride == 1 else Congruence(gcd(stride * size, BLOCK_BYTES))
        for stride in op.tile("source").strides
    ]
    return integers.address(["source", "offsets"], [Congruence(0, 1), *steps])


TILE_VIEWS = TILE_LEVEL.family("Views of tiles", results={"result": TILE}, traits=Trait.PURE)
TILE_VIEWS.op(
    "subview",
    "Names a rectangle inside a tile as a tile of its own, with no copy.",
    operands={
        "source": TILE,
        "offsets": INDEX.variadic,
        "valid_row": INDEX.optional,
        "valid_col": INDEX.optional,
    },
    attributes={"sizes": INT64_LIST},
    syntax="$source[$offsets] sizes $sizes [? valid [$valid_row, $valid_col] ?] {attrs} "
    ": !source [? -> !result ?]",
    rules=[
        _sizes_are_the_shape,
        one_per_dimension("offsets", "source"),
        VALID_TOGETHER,
        valid_extents_fit("result"),
        same_element("source result"),
        _same_space("source result"),
        *_same_configuration("source result"),
        _valid_shape_follows_operands,
        _cuts_between_boxes,
    ],
    view=Slices("source", "offsets"),
    integer=_corner_address,
    facts=[ImpliedResult(_part_type)],
)

_PLAIN_BYTES = (
    _same_space("src result"),
    elements_where("src result", "integers, f16, bf16, f32 or f64", _is_plain),
)
REINTERPRET = TILE_VIEWS.family(
    operands={"src": TILE},
    syntax="$src {attrs} : !src -> !result",
    view=Reinterprets("src"),
    integer=lambda op: integers.SAME_ADDRESS if TILE.accepts(op["src"].type) else None,
)
REINTERPRET.op(
    "treshape",
    "Reads the bytes of a tile in another shape, layout or element type, with no copy.",
    pipe=Pipe.S,
    rules=[
        *_PLAIN_BYTES,
        agree(
            "src result", "tile-shape", "a size of", lambda tile: in_bytes(_size(tile)), of=TileType
        ),
        agree(
            "src result",
            "tile-layout",
            "a layout",
            lambda tile: "without boxes" if tile.slayout == NONE_BOX else "with boxes",
            of=TileType,
        ),
    ],
)
_NUMBERS = Kind(
    "a number",
    lambda type: isinstance(type, Scalar | VectorType) and NUMBER.accepts(element_of(type)),
)


def _as_scalar_cast(op: OpLike) -> Counterpart | None:
    fits = all(arith.BITS.accepts(op[side].type) for side in ("src", "result"))
    return Counterpart("arith.bitcast", {"src": "input"}) if fits else None


REINTERPRET.op(
    "bitcast",
    "Reads the bytes of a tile as another element type, in the same shape, with no copy; or the "
    "bits of a number as another type.",
    operands={"src": TILE | _NUMBERS},
    results={"result": TILE | _NUMBERS},
    counterpart=_as_scalar_cast,
    rules=[
        when(
            lambda op: TILE.accepts(op["src"].type),
            of_kind("result", TILE),
            *_PLAIN_BYTES,
            same_shape("src result"),
            identical_valid_shape("src result"),
            *_same_configuration("src result"),
            _changes_element_within_source,
            otherwise=[
                of_kind("result", _NUMBERS),
                arith.same_shape("src result"),
                same_element_size("src result"),
                changed_in("0.64", old=[of_kind("src", TILE)]),
            ],
        )
    ],
)
