"""Prints IR as MLIR 19 does, in custom or generic form, since people diff this text."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, Region, SSAValue

from compiler.diagnostics import Span
from compiler.dialect import types
from compiler.dialect.attributes import DenseArrayAttr, spell_dictionary
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.spec import SEGMENTS, Trait
from compiler.dialect.types import Attr, FunctionType
from compiler.syntax.elements import Concatenation, Group
from compiler.syntax.formats import forms_of
from compiler.syntax.naming import Names

_DEFAULT_DIALECTS = {"builtin.module": "builtin.", "func.func": "func."}


def print_op(op: Op, *, generic: bool = False, named: bool = False) -> str:
    """The text of `op` and all that it holds. With `named`, values keep the user's names."""
    printer = Printer(Names(op, generic, named), generic)
    printer.print(op, "")
    return "".join(printer.parts)


def print_with_origins(op: Op, *, named: bool) -> tuple[str, list[Span]]:
    """As `print_op`, with the statement that each line of the text came from."""
    printer = Printer(Names(op, False, named), False)
    printer.print(op, "")
    return "".join(printer.parts), printer.origins


class Printer:
    def __init__(self, names: Names, generic: bool) -> None:
        self.names = names
        self.generic = generic
        self.parts: list[str] = []
        self.origins: list[Span] = []  # of each finished line

    def print(self, op: Op, indent: str) -> None:
        self.parts.append(indent + self.names.definition(op))
        line = Line(self, op, indent)
        for form in () if self.generic else forms_of(op.spec):
            if line.fits(form):
                line.custom(form)
                break
        else:
            line.generic()
        self.end_line(op)

    def end_line(self, op: Op) -> None:
        self.parts.append("\n")
        self.origins.append(op.origin.span)


def _starts_with_bracket(run: Concatenation) -> bool:
    first = run.items[0] if run.items else None
    if isinstance(first, Group):
        first = next(iter(first.alternatives[0].words), None)
    return getattr(first, "text", "") in ("(", "[", "<", "{")


class Line:
    """One op being printed. A space is held back until something follows it."""

    def __init__(self, printer: Printer, op: Op, indent: str) -> None:
        self.printer = printer
        self.op = op
        self.indent = indent
        self.name = printer.names.use
        self.shown: set[str] = set()
        self.untyped: list[SSAValue] = []
        self.named_arguments: Block | None = None  # the op's own text has named them
        self.round = 0
        self._space = False
        self._is_custom = False

    def fits(self, form: Concatenation) -> bool:
        op = self.op
        self.shown = set(form.shows(op))
        needed = [*op.spec.operands, *(n for n, kind in op.spec.results.items() if not kind.least)]
        return form.can_print(op) and all(name in self.shown or not op.all(name) for name in needed)

    def custom(self, form: Concatenation) -> None:
        parent = self.op.parent_op()
        self._is_custom = True
        implied = _DEFAULT_DIALECTS.get(parent.name, "") if parent else "builtin."
        self.write(self.op.name.removeprefix(implied))
        self._space = not _starts_with_bracket(form)
        form.print(self)

    def generic(self) -> None:
        op, spec = self.op, self.op.spec
        self.write(f'"{op.name}"({", ".join(map(self.name, op.operands))})')
        if op.successors:
            self.write(f"[{', '.join(map(self.printer.names.block, op.successors))}]")
        declared: dict[str, Attr] = {n: a for n, a in op.attributes.items() if n in spec.attributes}
        others = {name: attr for name, attr in op.attributes.items() if name not in declared}
        if spec.is_segmented and (segments := spec.segments(op.operand_sizes)):
            home = others if Trait.LOOSE_SEGMENTS in spec.traits else declared
            home[SEGMENTS] = DenseArrayAttr(types.I32, segments)
        if declared:
            self.write(f" <{spell_dictionary(declared)}>")
        for position, region in enumerate(op.regions):
            self.write(", " if position else " (")
            self.region(region)
        self.write(")" if op.regions else "")
        self.write(f" {spell_dictionary(others)}" if others else "")
        self.write(f" : {FunctionType(types_of(op.operands), types_of(op.results))}")

    def space(self) -> None:
        self._space = True

    def write(self, text: str) -> None:
        if text:
            self.printer.parts.append(" " + text if self._space else text)
        self._space = False

    def group(self, run: Concatenation, continues: bool) -> None:
        """Print one alternative. Only a comma or a bracket clings to what came before."""
        opener = getattr(run.words[0], "text", "")
        self._space = opener != "," and (self._space or continues)
        run.print(self)

    def values(self, values: Iterable[SSAValue]) -> None:
        self.write(", ".join(map(self.name, values)))

    def types(self, values: Iterable[SSAValue]) -> None:
        self.write(", ".join([str(value.type) for value in values]))

    def short_type(self, value: SSAValue, left_out: str) -> None:
        self.write(str(value.type).removeprefix(left_out))

    def of_this_round(self, name: str) -> Sequence[SSAValue]:
        return self.op.all(name)[self.round : self.round + 1]

    def assignments(self, arguments: Iterable[SSAValue], values: Iterable[SSAValue]) -> str:
        pairs = zip(arguments, values, strict=True)
        return ", ".join(f"{self.name(a)} = {self.name(value)}" for a, value in pairs)

    def arguments(self, arguments: Sequence[SSAValue]) -> list[str]:
        """`%name: type` for each; the region then does not repeat them."""
        self.named_arguments = self.op.body
        return [f"{self.name(argument)}: {argument.type}" for argument in arguments]

    def branch(self, block: Block, values: Sequence[SSAValue]) -> None:
        self.write(self.printer.names.block(block))
        if values:
            listed = ", ".join(str(value.type) for value in values)
            self.write(f"({', '.join(map(self.name, values))} : {listed})")

    def dictionary(self, keyword: str = "") -> None:
        spec = self.op.spec
        declared = {} if Trait.SHOWS_DEFAULTS in spec.traits else spec.attributes
        rest = {
            name: value
            for name, value in self.op.attributes.items()
            if name not in self.shown and not (name in declared and declared[name].default == value)
        }
        self.write(keyword + spell_dictionary(rest) if rest else "")

    def region(self, region: Region) -> None:
        self.write("{")
        self.printer.end_line(self.op)
        for block in region.blocks:
            has_news = block.args and block is not self.named_arguments
            looks_absent = block.first_op is None and not self._is_custom
            if has_news or looks_absent or block.prev_block:
                self._label(block)
            for op in ops_in(block):
                is_implicit = op.name == self.op.spec.implicit_terminator and not op.operands
                if not (self._is_custom and is_implicit and not op.attributes):
                    self.printer.print(op, self.indent + "  ")
        self.write(self.indent + "}")

    def _label(self, block: Block) -> None:
        names = self.printer.names
        arguments = ", ".join(f"{self.name(argument)}: {argument.type}" for argument in block.args)
        self.write(f"{self.indent}{names.block(block)}{f'({arguments})' if arguments else ''}:")
        sources = sorted(map(names.block, block.predecessors()), key=lambda name: int(name[3:]))
        if sources:
            count = "pred" if len(sources) == 1 else f"{len(sources)} preds"
            self.write(f"  // {count}: {', '.join(sources)}")
        self.printer.end_line(self.op)
