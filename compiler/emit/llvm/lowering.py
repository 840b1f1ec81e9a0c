"""What the code that lowers one op is given: its operands as LLVM values, and where to write."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.chip import Arch
from compiler.dialect import ir
from compiler.dialect.ir import Op
from compiler.emit.llvm.builder import InstructionBuilder
from compiler.emit.llvm.linking import Linked
from compiler.emit.llvm.types import SUFFIXES, NoLoweringError, lowered
from compiler.emit.llvm.values import Type, Value, returning, symbol
from compiler.emit.text import listed

# Gives the results of the op.
Lower = Callable[["Lowering"], Value | Sequence[Value] | None]
_PLACEHOLDER = re.compile(r"\{(\w+):?(\w*)\}")


@dataclass
class LlvmModule:
    """What the functions of one LLVM module share."""

    arch: Arch
    is_cann_9: bool  # 9.0.0 or later, and not one of its betas
    lowerings: Mapping[str, Lower]
    linked: Linked
    declarations: dict[str, str] = field(default_factory=dict)
    metadata: list[str] = field(default_factory=list)

    def node(self, text: str) -> str:
        """Adds a metadata node, in which `!self` is the node itself."""
        name = f"!{len(self.metadata)}"
        self.metadata.append(f"{name} = {text.replace('!{!self', '!{' + name, 1)}")
        return name


class Lowering(NamedTuple):
    """The op at hand. The tables' functions call it `at`."""

    op: Op
    code: InstructionBuilder
    unit: LlvmModule
    values: dict[ir.Value, Value]

    def operand(self, name: str) -> Value:
        return self.values[self.op[name]]

    def all(self, name: str) -> list[Value]:
        return [self.values[value] for value in self.op.all(name)]

    @property
    def operands(self) -> list[Value]:
        return [self.values[value] for value in self.op.operands]

    @property
    def result_types(self) -> list[Type]:
        return [lowered(result.type) for result in self.op.results]

    @property
    def result_type(self) -> Type:
        return lowered(self.op.result.type)

    def bind(self, values: Iterable[ir.Value], to: Iterable[Value]) -> None:
        self.values.update(zip(values, to, strict=True))

    def lower(self, ops: Iterable[Op]) -> None:
        for op in ops:
            self.code.span = op.origin.span
            lower = self.unit.lowerings.get(op.name)
            if lower is None:
                raise op.unsupported("in LLVM IR")
            try:
                results = lower(Lowering(op, self.code, self.unit, self.values))
            except NoLoweringError as error:
                raise op.unsupported(f"in LLVM IR {error}") from None
            if results:
                self.bind(op.results, [results] if isinstance(results, Value) else results)
        self.code.span = self.op.origin.span

    def element(self, name: str) -> str:
        """The element type of an operand or result, as intrinsics name it: `s32`, `f8e4m3`."""
        return SUFFIXES["element"](self.op[name].type)

    def spell(self, template: str) -> str:
        """Fills in `{attribute}`, and `{operand:style}` with a style out of `SUFFIXES`."""

        def suffix(match: re.Match[str]) -> str:
            name, style = match.groups()
            return SUFFIXES[style](self.op[name].type) if style else str(self.op.attr(name))

        return _PLACEHOLDER.sub(suffix, template)

    def call(
        self, name: str, arguments: Sequence[Value], results: Sequence[Type] = ()
    ) -> list[Value]:
        """Calls an intrinsic, and declares it. Its name is in `llvm.hivm` unless it says `llvm`."""
        callee = symbol(self.spell(name if name.startswith("llvm.") else f"llvm.hivm.{name}"))
        parameters = listed(argument.type for argument in arguments)
        declaration = f"declare {returning(*results)} {callee}({parameters})"
        if self.unit.declarations.setdefault(callee, declaration) != declaration:
            raise NoLoweringError(f"with these types, since another op gives {callee} others")
        return self.code.call(callee, arguments, results)
