"""Kinds and rules that the ops on vector and mask registers share."""

from collections.abc import Callable
from string import digits

from compiler.chip import REGISTER_BYTES, Pipe
from compiler.dialect.kinds import MASK, REGISTER
from compiler.dialect.properties import choice
from compiler.dialect.rules import describe, is_element_of
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import VPTO_LEVEL, Trait
from compiler.dialect.types import MaskType, RegisterType, Scalar, scalar
from compiler.dialect.vpto.vector import costs

VECTOR_UNIT = VPTO_LEVEL.family(pipe=Pipe.V)
# An op that only computes registers from registers.
REGISTER_OP = VECTOR_UNIT.family(
    results={"result": REGISTER}, traits=Trait.PURE, cost=costs.UNPUBLISHED
)
ONE_REGISTER = REGISTER_OP.family(
    operands={"input": REGISTER, "mask": MASK},
    syntax="$input, $mask {attrs} : !* -> !result",
)

HALF = choice("LOWER HIGHER")
SCOPES = ("pto.vecscope", "pto.strict_vecscope")


def mask_of(bits: int | Callable[[Site], int | None], name: str = "mask") -> Rule:
    """A mask has this granularity. A function answers None where any will do."""

    def rule(op: Site) -> Faults:
        wanted = bits(op) if callable(bits) else bits
        if wanted and op.type_of(name, MaskType).bits != wanted:
            message = f"{describe(name, op[name])} is {op[name].type}, but `{op.name}` needs"
            yield Fault("mask-granularity", f"{message} {MaskType(wanted)} here", name)

    return rule


def mask_fits(register: str) -> Rule:
    """The mask has one lane for each lane of the register."""
    return mask_of(lambda op: op.element(register).bits)


def scalar_fits(name: str, register: str) -> Rule:
    """A scalar has the register's element type; a signless integer stands for either sign."""
    return is_element_of(name, register, or_signless=True)


def result_element(wanted: Callable[[Site], Scalar], reason: str) -> Rule:
    """The result holds what follows from the operands: "... but must hold WANTED REASON"."""

    def rule(op: Site) -> Faults:
        if (found := op.element("result")) != (element := wanted(op)):
            message = f"{op['result']} holds {found}, but must hold {element} {reason}"
            yield Fault("element-type", message, "result", instead=str(register_of(element)))

    return rule


def register_of(element: Scalar) -> RegisterType:
    return RegisterType(REGISTER_BYTES * 8 // element.bits, element)


def resized(integer: Scalar, bits: int) -> Scalar:
    """The integer type of the same signedness with another width."""
    return scalar(f"{integer.spelling.rstrip(digits)}{bits}")


def inside_vector_scope(op: Site) -> Faults:
    if not op.context.inside(*SCOPES):
        yield Fault("misplaced-op", f"`{op.name}` must stand inside a `pto.vecscope`")


def outside_vector_scope(op: Site) -> Faults:
    if scope := op.context.inside(*SCOPES):
        message = f"`{op.name}` works on memory, not on registers, and must stand outside"
        yield Fault("misplaced-op", f"{message} `{scope.name}`")
