"""The integers that a kernel is given or loads. The executor chooses a number for each."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.interfaces.views import Measures
from compiler.dialect.ir import Value, owner, producer
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.dialect.types import Scalar

Choice = Mapping[Hashable, int]  # by their keys, the inputs that do not have their usual value
USUAL_VALUE = 1


class Input(NamedTuple):
    """One number that comes from outside. All cores that ask for the same key get the same."""

    key: Hashable  # a parameter of the launch, a place in global memory, or an op
    serial: int = 0  # tells the executions of an op apart, where each may give another number


class Chosen(int):
    """A number that follows from the chosen inputs, and so differs from launch to launch."""

    inputs: frozenset[Input]

    def __add__(self, other: int) -> int:
        return depending_on(int(self) + int(other), (self, other))

    def __mul__(self, other: int) -> int:
        return depending_on(int(self) * int(other), (self, other))

    __radd__, __rmul__ = __add__, __mul__


def chosen(number: int, inputs: frozenset[Input]) -> Chosen:
    result = Chosen(number)
    result.inputs = inputs
    return result


def inputs_behind(numbers: Iterable[object]) -> frozenset[Input]:
    return frozenset[Input]().union(*(n.inputs for n in numbers if isinstance(n, Chosen)))


def depending_on(number: int, others: Iterable[object]) -> int:
    """`number`, marked as following from all the inputs that it or the others follow from."""
    inputs = inputs_behind((number, *others))
    return chosen(number, inputs) if inputs else number


def certain(number: int | None) -> int | None:
    """The number, if it is the same in every launch."""
    return None if isinstance(number, Chosen) else number


def is_input(value: Value) -> bool:
    """Whether an integer is an argument, is loaded, is asked of the runtime, or comes of floats."""
    op = producer(value)
    if not is_integer(value.type) or (op and isinstance(op.spec.view, Measures)):
        return False
    if op is None:
        return owner(value).spec.is_isolated and not owner(value).spec.flow
    if op.spec.flow:
        return False
    is_of_floats = any(isinstance(v.type, Scalar) and v.type.is_float for v in op.operands)
    return bool(op.spec.fact(LaunchQuery)) or is_of_floats or any(op.effects())
