"""Rules on the element types, layouts and shapes of tiles, which several families share.

An extent written `?` satisfies nearly all of them. Rules on single extents are in `measures`.
"""

from collections.abc import Sequence

from compiler.chip import FRACTAL_BYTES, Space
from compiler.dialect.rules import (
    Elements,
    RulesByIsa,
    agree,
    all_of,
    compatible,
    describe,
    each,
    element_types,
    elements_where,
    in_space,
    require,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import (
    LAYOUT_NAMES,
    NONE_BOX,
    ROW_MAJOR,
    ConvTileType,
    Shape,
    TileType,
    Type,
    element_of,
    narrowed,
    rank_of,
    shape_of,
    spell_shape,
)
from compiler.wording import one_of

SCALE_FRACTAL, OPERAND_FRACTAL, _ = FRACTAL_BYTES


def valid_of(type: Type) -> Shape:
    """The part that holds data: all of a view or a tensor."""
    return type.valid if isinstance(type, TileType) else shape_of(type)


def has_conv_tile(op: Site) -> bool:
    """Whether an operand is a convolution tile, for which rules on rows and columns do not hold."""
    return any(isinstance(operand.type, ConvTileType) for operand in op.operands)


# Element types


def elements_by_isa(names: str, **accepted: str) -> Rule:
    return RulesByIsa({isa: [element_types(names, types)] for isa, types in accepted.items()})


def element_bytes(names: str, *sizes: int) -> Rule:
    wanted = f"elements of {one_of(sizes)} bytes"
    return elements_where(names, wanted, lambda element: element.bytes in sizes)


def element_table(names: str, *rows: Sequence[str]) -> Rule:
    """The named operands' element types fit one row, which has a set of types for each."""
    table = [tuple(map(Elements, row)) for row in rows]

    def rule(op: Site) -> Faults:
        fitting = table
        settled: list[str] = []
        for column, (name, _, value) in enumerate(each(op, names)):
            element = element_of(value.type)
            if not any(element in row[column] for row in fitting):
                words = dict.fromkeys(word for row in fitting for word in row[column].words)
                context = f"with {one_of(settled, 'and')}, " if settled else ""
                message = (
                    f"{describe(name, value)} holds {element}, but {context}`{op.name}` takes "
                    f"{Elements(' '.join(words))}"
                )
                yield Fault("element-type", message, name)
                return
            fitting = [row for row in fitting if element in row[column]]
            settled.append(f"{name} of {element}")

    return rule


# Memory and layout


def in_vec(names: str) -> Rule:
    return in_space(names, Space.VEC)


def blayout_is(names: str, blayout: str) -> Rule:
    return require(
        names,
        "tile-layout",
        f"blayout={blayout}",
        lambda type: not isinstance(type, TileType) or type.blayout == blayout,
        lambda tile: narrowed(tile, TileType).blayout,
    )


def row_major(names: str) -> Rule:
    return blayout_is(names, ROW_MAJOR)


def unboxed(names: str) -> Rule:
    return require(
        names,
        "tile-layout",
        f"slayout={NONE_BOX}",
        lambda tile: tile.slayout == NONE_BOX,
        lambda tile: f"boxed (slayout={tile.slayout})",
        of=TileType,
    )


_LAYOUT_SPELLINGS = {
    name: f"{name} (blayout={blayout}, slayout={slayout})"
    for (blayout, slayout), name in LAYOUT_NAMES.items()
}


def laid_out(names: str, layouts: str) -> Rule:
    """The named tiles have one of these layouts, such as `"ND NZ"`."""
    accepted = layouts.split()
    return require(
        names,
        "tile-layout",
        one_of(_LAYOUT_SPELLINGS[layout] for layout in accepted),
        lambda tile: tile.layout in accepted or isinstance(tile, ConvTileType),
        lambda tile: _LAYOUT_SPELLINGS[tile.layout],
        of=TileType,
    )


def fractal(names: str, size: int) -> Rule:
    return require(
        names,
        "tile-layout",
        f"fractal={size}",
        lambda tile: tile.fractal == size,
        lambda tile: f"boxed with fractal={tile.fractal}",
        of=TileType,
    )


def row_major_vec(names: str) -> Rule:
    return all_of(in_vec(names), row_major(names))


def nd_vec(names: str) -> Rule:
    """Plain rows, one after another, in the vector unit's memory."""
    return all_of(in_vec(names), row_major(names), unboxed(names))


def distinct(names: str) -> Rule:
    """The op cannot work in place: no value is given twice."""

    def rule(op: Site) -> Faults:
        roles: dict[object, str] = {}
        for name, index, value in each(op, names):
            if (role := roles.setdefault(value, name)) != name:
                message = f"{value} is both {role} and {name}, but `{op.name}` needs separate tiles"
                yield Fault("operand-value", message, name, index)
                return

    return rule


# Shapes


def same_shape(names: str) -> Rule:
    return agree(names, "tile-shape", "shape", lambda type: spell_shape(shape_of(type)))


def two_dimensional(names: str) -> Rule:
    return require(names, "tile-shape", "two dimensions", lambda type: rank_of(type) == 2)


def same_valid_shape(names: str) -> Rule:
    """Each of the named tiles can have the valid shape of the first."""

    def rule(op: Site) -> Faults:
        (first_name, _, first), *others = each(op, names)
        wanted = valid_of(first.type)
        for name, _, value in others:
            if not compatible(found := valid_of(value.type), wanted):
                message = (
                    f"{describe(name, value)} has valid shape {spell_shape(found)}, but "
                    f"{describe(first_name, first)} has {spell_shape(wanted)}; "
                    "they must be the same"
                )
                yield Fault("valid-shape", message, name)
                return

    return rule


def identical_valid_shape(names: str) -> Rule:
    """As `same_valid_shape`, but `?` matches only `?`."""
    return agree(names, "valid-shape", "valid shape", lambda type: spell_shape(valid_of(type)))


def has_work(op: Site) -> bool:
    """A destination with valid shape 0x0 marks an op that does nothing, on an idle core."""
    return op.tile("dst").valid != (0, 0)


def static_valid_shape(names: str, reason: str) -> Rule:
    return require(
        names,
        "valid-shape",
        f"a static valid shape {reason}",
        lambda tile: None not in tile.valid,
        lambda tile: f"valid in {spell_shape(tile.valid)}",
        of=TileType,
    )
