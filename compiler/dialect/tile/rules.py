"""Rules that several families of tile ops share. An extent written `?` satisfies all of them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from compiler.chip import Space
from compiler.dialect.rules import (
    agree,
    describe,
    each,
    element_types,
    first_faults,
    in_space,
    on_a3,
    on_a5,
    require,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import (
    NONE_BOX,
    ROW_MAJOR,
    Dim,
    Shape,
    TileType,
    element_of,
    spell_shape,
)
from compiler.wording import one_of


def compatible(first: Shape, second: Shape) -> bool:
    """Whether two shapes can be equal: `?` matches any extent."""
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def fits_in(inner: Shape, outer: Shape) -> bool:
    return all(a is None or b is None or a <= b for a, b in zip(inner, outer, strict=True))


def valid_of(type: Any) -> Shape:
    """The part that holds data: all of a view or a tensor."""
    shape: Shape = type.valid if isinstance(type, TileType) else type.shape
    return shape


def all_of(*rules: Rule) -> Rule:
    return partial(first_faults, rules)


# Element types


def elements_by_arch(names: str, *, a3: str, a5: str) -> list[Rule]:
    return [on_a3(element_types(names, a3)), on_a5(element_types(names, a5))]


def scalar_matches(name: str, tile: str) -> Rule:
    """A scalar operand or result has a tile's element type."""

    def rule(op: Site) -> Faults:
        if op[name].type != (element := op.element(tile)):
            message = (
                f"{describe(name, op[name])} is {op[name].type}, but "
                f"{describe(tile, op[tile])} holds {element}; they must be the same"
            )
            instead = element.text if name in op.spec.results else None
            yield Fault("element-type", message, name, instead=instead)

    return rule


# Memory and layout


def ordinary(names: str) -> Rule:
    """No 4-bit or 8-bit floats and no packed types, which few ops take."""
    return require(
        names,
        "element-type",
        "elements that are not low-precision",
        lambda tile: not element_of(tile).is_low_precision,
        lambda tile: f"a tile of {tile.element}",
    )


def in_vec(names: str) -> Rule:
    return in_space(names, Space.VEC)


def blayout_is(names: str, blayout: str) -> Rule:
    return require(
        names,
        "tile-layout",
        f"blayout={blayout}",
        lambda type: not isinstance(type, TileType) or type.blayout == blayout,
        lambda tile: tile.blayout,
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
    return agree(names, "tile-shape", "shape", lambda type: spell_shape(type.shape))


def two_dimensional(names: str) -> Rule:
    return require(names, "tile-shape", "two dimensions", lambda type: len(type.shape) == 2)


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


class Extent(NamedTuple):
    """One of the four sizes of a tile, and the rules about it: `VALID_ROWS.same("src dst")`."""

    noun: str
    axis: int
    is_valid: bool

    def of(self, type: Any) -> Dim:
        shape = valid_of(type) if self.is_valid else type.shape
        return shape[self.axis] if len(shape) == 2 else None

    def same(self, names: str) -> Rule:
        first, _, others = names.partition(" ")

        def rule(op: Site) -> Faults:
            if (wanted := self.of(op[first].type)) is not None:
                why = f"{describe(first, op[first])} has {wanted}; they must be the same"
                yield from self._faults(op, others, lambda found: found == wanted, why)

        return rule

    def among(self, names: str, *accepted: int) -> Rule:
        return self._needs(names, accepted.__contains__, one_of(accepted))

    def nonzero(self, names: str) -> Rule:
        return self._needs(names, bool, "at least 1")

    def at_least(self, names: str, least: int | Callable[[Site], Dim], why: str = "") -> Rule:
        def rule(op: Site) -> Faults:
            if (bound := least(op) if callable(least) else least) is not None:
                wanted = f"`{op.name}` needs at least {bound}{why and f' ({why})'}"
                yield from self._faults(op, names, lambda found: found >= bound, wanted)

        return rule

    def _needs(self, names: str, holds: Callable[[int], bool], wanted: str) -> Rule:
        return lambda op: self._faults(op, names, holds, f"`{op.name}` needs {wanted}")

    def _faults(self, op: Site, names: str, holds: Callable[[int], bool], but: str) -> Faults:
        for name, index, value in each(op, names):
            if (found := self.of(value.type)) is not None and not holds(found):
                counted = f"{found} {self.noun}{'' if found == 1 else 's'}"
                message = f"{describe(name, value)} has {counted}, but {but}"
                yield Fault("valid-shape" if self.is_valid else "tile-shape", message, name, index)
                return


ROWS, COLS = Extent("row", 0, False), Extent("column", 1, False)
VALID_ROWS, VALID_COLS = Extent("valid row", 0, True), Extent("valid column", 1, True)


def not_empty(names: str) -> Rule:
    return all_of(VALID_ROWS.nonzero(names), VALID_COLS.nonzero(names))


def has_work(op: Site) -> bool:
    """A destination with valid shape 0x0 marks an op that does nothing, on an idle core."""
    return op.tile("dst").valid != (0, 0)


# Scratch operands


def scratch_bytes(least: int | Callable[[Site], int], name: str = "tmp") -> Rule:
    def rule(op: Site) -> Faults:
        for _, _, value in each(op, name):
            needed = least(op) if callable(least) else least
            if value.type.bytes < needed:
                message = f"{describe(name, value)} holds {value.type.bytes} bytes, but `{op.name}`"
                yield Fault("scratch-operand", f"{message} needs at least {needed}", name)

    return rule


def static_valid_shape(names: str, reason: str) -> Rule:
    return require(
        names,
        "valid-shape",
        f"a static valid shape {reason}",
        lambda tile: None not in tile.valid,
        lambda tile: f"valid in {spell_shape(tile.valid)}",
    )
