"""Sees an xDSL operation as a `Site`, so that the rules of its declaration can verify it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator
from xdsl.utils.exceptions import VerifyException

from compiler.dialect import verifier
from compiler.dialect.fields import Layout
from compiler.dialect.ir import Op
from compiler.dialect.site import Context, Fact, Fault, Site, UnknownError
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr, Type
from compiler.targets import ARCH_NAMES, DEFAULT_ARCH


class Reading(NamedTuple):
    """An operation in the terms of its declaration."""

    spec: OpSpec
    layout: Layout
    attributes: Mapping[str, Attr]


class Inspector:
    """Reads our own IR. A subclass reads operations and types of other classes."""

    def read(self, op: Operation) -> Reading:
        """Raises `VerifyException` if the operation cannot be read."""
        if not isinstance(op, Op):
            raise VerifyException(f"`{op.name}` was not made by a `Builder`")
        return Reading(op.spec, op.layout, op.attributes)

    def type_of(self, value: SSAValue) -> Type:
        if not isinstance(value.type, Type):
            raise VerifyException(f"{value.type} is not a type of `compiler.dialect.types`")
        return value.type

    def site(self, op: Operation) -> Site:
        spec, layout, attributes = self.read(op)
        operands = [_ValueFact(value, self) for value in op.operands]
        site = Site(spec, layout, operands, attributes, self._context_around(op))
        site.results = [_ValueFact(value, self) for value in op.results]
        return site

    def verify(self, op: Operation) -> None:
        """Raises `VerifyException` for the first fault. Place rules need a text, and do not run."""
        for trait in (
            *op.get_traits_of_type(IsTerminator),
            *op.get_traits_of_type(IsolatedFromAbove),
        ):
            trait.verify(op)
        if faults := self.faults(op):
            raise VerifyException(f"{faults[0].message} [{faults[0].code}]")

    def faults(self, op: Operation) -> Sequence[Fault]:
        """What the rules of its declaration find wrong with the operation."""
        site = self.site(op)
        return [
            *verifier.attribute_faults(site),
            *verifier.region_faults(site, len(op.regions), len(op.successors)),
            *verifier.kind_faults(site, of_results=False),
            *verifier.kind_faults(site, of_results=True),
        ] or verifier.rule_faults(site)

    def _context_around(self, op: Operation) -> Context:
        enclosing = []
        while parent := op.parent_op():
            enclosing.append(self.read(op := parent))
        stated = enclosing[-1].attributes.get("pto.target_arch") if enclosing else None
        arch = ARCH_NAMES.get(str(stated.plain).lower(), DEFAULT_ARCH) if stated else DEFAULT_ARCH
        context = Context(arch, None, "builtin.module", {}, None)
        for spec, _, attributes in reversed(enclosing):
            arch = context.arch_inside(spec.name, attributes)
            context = Context(arch, None, spec.name, attributes, context)
        return context


class _ValueFact(Fact):
    """A value of the IR. Its producer is read only if a rule asks, as chains of values are long."""

    __slots__ = ("_inspector", "_value")

    def __init__(self, value: SSAValue, inspector: Inspector) -> None:
        name = f"%{value.name_hint}" if value.name_hint else ""
        super().__init__(name, inspector.type_of(value), index=getattr(value, "index", 0))
        self._value, self._inspector = value, inspector

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ValueFact) and other._value is self._value

    def __hash__(self) -> int:
        return hash(self._value)

    def __str__(self) -> str:
        return f"`{self.name}`" if self.name else "the value"

    @property
    def producer(self) -> Site | None:
        if not isinstance(self._value, OpResult):
            return None
        try:
            return self._inspector.site(self._value.op)
        except VerifyException:
            raise UnknownError from None
