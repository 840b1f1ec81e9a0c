"""What the declarations of instructions with many operands share: lists, syntax and rules."""

from compiler.chip import Space
from compiler.dialect.enums import DIV_PRECISION, is_refined
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import I64, Kind, exactly
from compiler.dialect.properties import enum
from compiler.dialect.rules import require, same_element_size
from compiler.dialect.site import Rule
from compiler.dialect.spec import Counterpart, dated
from compiler.dialect.tile.storage.pointers import TYPED_OFFSETS
from compiler.dialect.types import INDEX, Scalar, item_type_of, scalar, space_of
from compiler.versions import added_in

GLOBAL = (Space.GM, Space.ZERO)
PAD_VALUE = exactly(*map(scalar, ["i8", "i16", "i32", "f16", "bf16", "f32"]))


def ends(kind: Kind) -> dict[str, Kind]:
    return {"source": kind.read, "destination": kind.write}


def controls(names: str, kind: Kind = I64) -> dict[str, Kind]:
    return dict.fromkeys(names.split(), kind)


def values(names: str) -> str:
    """Syntax: `$a, $b`."""
    return ", ".join(f"${name}" for name in names.split())


def typed(names: str) -> str:
    """Syntax: `!a, !b`."""
    return ", ".join(f"!{name}" for name in names.split())


def in_order(operands: dict[str, Kind]) -> str:
    """The syntax of an instruction: all its operands, and then their types."""
    return values(" ".join(operands)) + " {attrs} : !*"


def loosely(names: str, rest: str) -> tuple[str, str]:
    """The forms of a wrapper, whose leading operands are also read without commas between."""
    listed = values(names)
    return listed + rest, listed.replace(",", "[?,?]") + rest


def in_l1(name: str) -> Rule:
    """As in ptoas, any memory that is named, and is neither global nor UB, passes for L1."""
    return require(
        name,
        "memory-space",
        "it in l1",
        lambda type: space_of(type) not in (*GLOBAL, Space.VEC, None),
    )


def not_in(name: str, wrong: tuple[Space, ...], wanted: Space) -> Rule:
    """For the ops of which ptoas only checks that they do not copy the wrong way."""
    return require(
        name,
        "memory-space",
        f"it in {wanted.hardware_name}",
        lambda type: space_of(type) not in wrong,
    )


def _has_byte_size(element: object) -> bool:
    return isinstance(element, Scalar) and element != INDEX and element.bytes > 0


SAME_WIDTH = (
    require(
        "source destination",
        "element-type",
        "integer or float elements of at least 1 byte",
        lambda type: _has_byte_size(item_type_of(type)),
    ),
    same_element_size("source destination"),
)


def with_offset_type(base: str, *forms: str) -> list[str]:
    """These forms, and their newer twins, in which the type of `offset` follows that of `base`."""
    twins = (form.replace(f"!{base}", f"!{base}, !offset", 1) for form in forms)
    return [*forms, *(dated(TYPED_OFFSETS, twin) for twin in twins)]


DIVISION_PRECISION = {"precisionType": enum(DIV_PRECISION).optional.during(added_in("0.70"))}


def without_precision(op: OpLike) -> Counterpart | None:
    """Before `precisionType`, a division of registers was always the plain instruction."""
    is_plain = op.has("precisionType") and not is_refined(op.attr("precisionType"))
    return Counterpart(op.spec.name, {}, {"precisionType": None}) if is_plain else None
