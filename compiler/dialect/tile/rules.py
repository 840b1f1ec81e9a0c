"""Rules that several families of tile ops share."""

from compiler.dialect.rules import describe, each, require
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import ROW_MAJOR, Shape, spell_shape


def compatible(first: Shape, second: Shape) -> bool:
    """Whether two shapes can be equal: `?` matches any extent."""
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def row_major(names: str) -> Rule:
    return require(
        names,
        "tile-layout",
        "blayout=row_major",
        lambda tile: tile.blayout == ROW_MAJOR,
        lambda tile: tile.blayout,
    )


def same_valid_shape(names: str) -> Rule:
    def rule(op: Site) -> Faults:
        (first_name, _, first), *others = each(op, names)
        for name, _, value in others:
            if not compatible(value.type.valid, first.type.valid):
                message = (
                    f"{describe(name, value)} has valid shape {spell_shape(value.type.valid)}, but "
                    f"{describe(first_name, first)} has {spell_shape(first.type.valid)}; "
                    "they must be the same"
                )
                yield Fault("valid-shape", message, name)
                return

    return rule
