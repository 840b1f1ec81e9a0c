"""The words in which the tables say which intrinsic an op calls, and with what."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from compiler.chip import ByIsa, Space
from compiler.dialect.enums import Enum
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.types import NoLoweringError, as_bytes, pointer_into
from compiler.emit.llvm.values import I32, I64, Type, Value, constant

Computed = Callable[[Lowering], Value]
Argument = str | Value | Computed  # an operand by its name, a constant, or something to compute
Name = str | Callable[[Lowering], str]  # a template for `Lowering.spell`


def evaluate(at: Lowering, argument: Argument) -> Value:
    if isinstance(argument, str):
        return at.operand(argument)
    return argument if isinstance(argument, Value) else argument(at)


def call_on_bytes(
    at: Lowering, name: str, arguments: Sequence[Value], results: Sequence[Type]
) -> list[Value]:
    """Calls an intrinsic that takes and gives one-byte floats as plain bytes."""
    passed = [at.code.reinterpret(value, as_bytes(value.type)) for value in arguments]
    returned = at.call(name, passed, list(map(as_bytes, results)))
    return list(map(at.code.reinterpret, returned, results))


def intrinsic(name: Name, *arguments: Argument, on_bytes: bool = False) -> Lower:
    """One call that gives the op's results. With no `arguments` it takes the op's operands."""

    def lower(at: Lowering) -> list[Value]:
        passed = [evaluate(at, argument) for argument in arguments] or at.operands
        call = call_on_bytes if on_bytes else Lowering.call
        return call(at, name if isinstance(name, str) else name(at), passed, at.result_types)

    return lower


def by_release(beta: str, final: str) -> Callable[[Lowering], str]:
    """A name that CANN 9.0.0 changed."""
    return lambda at: final if at.unit.is_cann_9 else beta


def by_isa(**lowerings: Lower) -> Lower:
    table = ByIsa(lowerings)
    return lambda at: table[at.unit.arch.isa](at)


def by_element(operand: str, names: Mapping[str, str]) -> Callable[[Lowering], str]:
    def name(at: Lowering) -> str:
        element = at.element(operand)
        if element not in names:
            raise NoLoweringError(f"with {at.op.element(operand)} elements in `{operand}`")
        return names[element]

    return name


def refused(reason: str) -> Lower:
    def lower(_: Lowering) -> None:
        raise NoLoweringError(reason)

    return lower


Case = TypeVar("Case", bound=str | None)  # None is for an attribute that is not there


def coded(attribute: str, codes: Enum | Mapping[Case, int], type: Type = I32) -> Computed:
    """The number that stands for an attribute's value."""
    numbers: Mapping[Case, int] | Mapping[str, int]
    numbers = codes.cases if isinstance(codes, Enum) else codes

    def code(at: Lowering) -> Value:
        if (case := at.op.attr(attribute)) not in numbers:
            raise NoLoweringError(f"with `{attribute}` = {case!r}")
        return constant(type, numbers[case])

    return code


def in_order(cases: str) -> dict[str, int]:
    """Codes that count up from zero; `_` skips one."""
    return {case: code for code, case in enumerate(cases.split()) if case != "_"}


def number(attribute: str) -> Computed:
    return lambda at: constant(I64, int(at.op.attr(attribute)))


def bits_as(type: Type, argument: Argument) -> Computed:
    return lambda at: at.code.reinterpret(evaluate(at, argument), type)


def into(space: Space, operand: str) -> Computed:
    """An address, as a pointer into the memory that the instruction reaches."""
    return bits_as(pointer_into(space), operand)


def low_bits(bits: int, argument: Argument) -> Computed:
    return lambda at: at.code.binary("and", evaluate(at, argument), (1 << bits) - 1)


def shifted_right(shift: int, argument: Argument) -> Computed:
    return lambda at: at.code.binary("lshr", evaluate(at, argument), shift)


def word(fields: Mapping[int, Argument], type: Type = I64) -> Computed:
    """A control word, from its fields by their lowest bit."""
    return lambda at: at.code.pack({bit: evaluate(at, fields[bit]) for bit in fields}, type)


def pto_ops(table: Mapping[str, Lower]) -> dict[str, Lower]:
    return {f"pto.{name}": lower for name, lower in table.items()}
