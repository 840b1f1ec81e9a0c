"""The integers that a kernel is given or loads. The executor chooses a number for each."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.interfaces.views import Measures
from compiler.dialect.ir import Value, owner, producer
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.dialect.types import Scalar

Choice = Mapping[Hashable, int]  # by their keys, the inputs that do not have their usual value
USUAL_VALUE = 1
_TWIN_DISTANCES = range(300, 3000)  # small enough that the product of two does not wrap around


class Input(NamedTuple):
    """One number that comes from outside. All cores that ask for the same key get the same."""

    key: Hashable  # a parameter of the launch, a query, a place in global memory, or an op
    serial: int = 0  # tells the executions of an op apart, where each may give another number
    core: Hashable = None  # that alone can know it, as for what is read from a tile


_NO_INPUTS = frozenset[Input]()


class Chosen(int):
    """A number that follows from the chosen inputs, and so differs from launch to launch.

    Its `twin` is what the same computation gives for quite other inputs. Two addresses that are as
    far from their twins keep their distance in every launch; others meet only by our choice.
    """

    inputs: frozenset[Input]
    twin: int

    def __add__(self, other: int) -> int:
        return chosen(
            int(self) + int(other), self.twin + twin_of(other), inputs_behind((self, other))
        )

    def __mul__(self, other: int) -> int:
        return chosen(
            int(self) * int(other), self.twin * twin_of(other), inputs_behind((self, other))
        )

    __radd__, __rmul__ = __add__, __mul__


def chosen(number: int, twin: int, inputs: frozenset[Input]) -> Chosen:
    result = Chosen(number)
    result.twin, result.inputs = twin, inputs
    return result


def twin_of(number: int) -> int:
    return number.twin if isinstance(number, Chosen) else number


def drift(number: int) -> int:
    """How far a number is from its twin."""
    return number.twin - int(number) if isinstance(number, Chosen) else 0


def inputs_behind(numbers: Iterable[object]) -> frozenset[Input]:
    found = _NO_INPUTS
    for number in numbers:
        if type(number) is Chosen:
            found = found | number.inputs if found else number.inputs
    return found


def identity_of(known: Hashable) -> Hashable:
    """A key that tells a chosen number from an equal one that follows from other inputs."""
    return (int(known), known.twin, known.inputs) if type(known) is Chosen else known


def depending_on(number: int, others: Sequence[object]) -> int:
    """`number`, marked as following from the others too, in a way that is not followed."""
    if not (inputs := inputs_behind((number, *others))):
        return number
    drifts = tuple(drift(other) for other in others if isinstance(other, Chosen))
    return chosen(number, twin_of(number) + hash(drifts) % _TWIN_DISTANCES.stop, inputs)


@lru_cache(maxsize=1024)  # seeding a generator is slow
def twin_distance(serial: int) -> int:
    """For the input that was the `serial`-th to be asked for."""
    return Random(serial).choice(_TWIN_DISTANCES)


def certain(number: int | None) -> int | None:
    """The number, if it is the same in every launch."""
    return None if type(number) is Chosen else number


def is_input(value: Value) -> bool:
    """Whether an integer is an argument, is loaded, is asked of the runtime, or comes of floats."""
    if not is_integer(value.type):
        return False
    if (op := producer(value)) is None:
        return owner(value).spec.is_isolated and not owner(value).spec.flow
    if op.spec.flow or isinstance(op.spec.view, Measures):
        return False
    if op.spec.has_fact(LaunchQuery) or op.effects():
        return True
    return any(isinstance(each.type, Scalar) and each.type.is_float for each in op.operands)
