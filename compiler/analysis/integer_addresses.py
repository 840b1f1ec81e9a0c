"""Pointers that are made from computed integers, as a fixed root and a number of elements."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, Protocol, TypeVar

from compiler.analysis.integers import Integers
from compiler.chip import Space
from compiler.dialect.interfaces.flow import Branch, CountedLoop, Once
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import I64, PointerType, Scalar, Type
from compiler.integers.affine import Affine

V = TypeVar("V")


def element_bytes(type: Type) -> int:
    """What `pto.addptr` counts in; 0 if it is no pointer to scalars of whole bytes."""
    element = type.element if isinstance(type, PointerType) else None
    return element.bytes if isinstance(element, Scalar) else 0


class Split(NamedTuple, Generic[V]):
    """`castptr(bytes)` as `addptr(castptr(root), elements)`."""

    root: V | None  # None stands for address 0
    elements: Affine[V]


def is_plain_address(given: Type, pointer: Type | None) -> bool:
    """Whether a cast between these types keeps the number. Only UB counts from zero."""
    return given == I64 and isinstance(pointer, PointerType) and pointer.space is Space.VEC


class IntegerAddresses(Generic[V]):
    def __init__(self, integers: Integers[V]) -> None:
        self._integers = integers
        self._from_pointer: dict[V, bool] = {}

    def split(self, address: V, pointer: Type) -> Split[V] | None:
        """None where the address has no such form, and where it is a bare root already."""
        size = element_bytes(pointer)
        if not size or not is_plain_address(self._integers.trace(address).type, pointer):
            return None
        if self._comes_from_pointer(address):
            return None
        total = self._integers.affine(address)
        bare = [atom for atom, coefficient in total.terms.items() if coefficient == 1]
        root = bare[0] if len(bare) == 1 else None
        elements = (total if root is None else total - Affine.atom(root)).divided(size)
        return Split(root, elements) if elements else None

    def _comes_from_pointer(self, value: V) -> bool:
        known, waiting = self._from_pointer, [(value, False)]
        while waiting:
            current, is_ready = waiting.pop()
            derivation = self._integers.trace(current)
            sources = [*derivation.operands, *derivation.alternatives]
            if is_ready:
                known[current] = any(known[source] for source in sources)
            elif current not in known:
                known[current] = not is_integer(derivation.type)
                if not known[current]:
                    waiting += [(current, True), *((source, False) for source in sources)]
        return known[value]


class DeclaredOp(Protocol):
    @property
    def spec(self) -> OpSpec | None: ...


Holder = TypeVar("Holder", bound=DeclaredOp)


def outermost_loop(around: Iterable[Holder], home: Holder | None) -> Holder | None:
    """The last of the loops `around` a root's use that lies inside `home`, which defines it."""
    found = None
    for op in around:
        spec = op.spec
        if op is home or not spec or spec.is_isolated:
            break
        is_scope = isinstance(spec.flow, Once) and spec.flow.is_sealed
        if not is_scope and not isinstance(spec.flow, CountedLoop | Branch):
            break
        found = op if spec.repeats else found
    return found
