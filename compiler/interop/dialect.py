"""The `pto` dialect for xDSL: a class for each declaration. The other dialects are xDSL's own."""

from collections.abc import Sequence
from functools import lru_cache
from io import StringIO
from typing import ClassVar

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Dialect, Operation, SSAValue
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from compiler.dialect.inspection import Inspector, Reading
from compiler.dialect.registry import all_ops
from compiler.dialect.site import Site
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Type
from compiler.dialect.xdsl_traits import traits_of
from compiler.interop.attributes import attribute_classes, from_xdsl, vocabulary_for
from compiler.syntax.chunks import Chunk, Role
from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.parser import read_statement


class PtoOp(Operation):
    """The base of every `pto` op. It is read and printed in generic form."""

    spec: ClassVar[OpSpec]

    def all(self, name: str) -> Sequence[SSAValue]:
        """The operands or results that the declaration calls `name`."""
        is_result, start, end = _INSPECTOR.read(self).layout[name]
        return (self.results if is_result else self.operands)[start:end]

    def site(self) -> Site:
        """The op as the rules of its declaration see it."""
        return _INSPECTOR.site(self)

    def verify_(self) -> None:
        _INSPECTOR.verify(self)


class _XdslInspector(Inspector):
    """Reads an op through its generic form, so that it means here what it means in a file."""

    def read(self, op: Operation) -> Reading:
        return _read_generic(_outline(op))

    def type_of(self, value: SSAValue) -> Type:
        try:
            found = from_xdsl(value.type)
        except SyntaxFaultError as error:
            raise VerifyException(error.diagnostic.message) from None
        if not isinstance(found, Type):
            raise VerifyException(f"`{found}` is no type")
        return found


_INSPECTOR = _XdslInspector()


def _outline(op: Operation) -> str:
    """An op in generic form, without its regions and the names of its values."""
    text = StringIO()
    printer = Printer(text)
    name = op.op_name.data if isinstance(op, UnregisteredOp) else op.name
    printer.print_string(f'"{name}"({", ".join("%_" for _ in op.operands)}) ')
    printer.print_attr_dict({**op.attributes, **op.properties})
    printer.print_string(" : ")
    printer.print_operation_type(op)
    return text.getvalue()


@lru_cache(maxsize=1 << 12)
def _read_generic(text: str) -> Reading:
    statement = read_statement(vocabulary_for(text), Chunk(text, Role.OP, 0, False))
    if statement.is_broken or not statement.spec:
        raise VerifyException(statement.diagnostics[0].message)
    return Reading(statement.spec, statement.layout, statement.attributes)


def _op_class(spec: OpSpec) -> type[Operation]:
    members = {"name": spec.name, "spec": spec, "traits": traits_of(spec), "__doc__": spec.doc}
    return type(spec.name, (PtoOp,), members)


PTO = Dialect(
    "pto",
    [_op_class(spec) for name, spec in all_ops().items() if name.startswith("pto.")],
    list(attribute_classes()),
)
