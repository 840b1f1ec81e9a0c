"""A function's IR, to be changed in place. `edits` then makes the text say the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.diagnostics import Edit, Span
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.ir import Op, Value, arguments_of, constant_op, functions
from compiler.dialect.types import MultiTileType, PointerType, Scalar, Type
from compiler.frontend.document import Document, Program
from compiler.frontend.reporting import spelled_like
from compiler.frontend.tree import Definition, Node
from compiler.pipeline.driver import targeted_module
from compiler.pipeline.options import Options
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.text.editing import constant_name, delete, fresh, insert_before
from pto_ls.analysis.text.targets import mentions_of, names_in


class Literal(NamedTuple):
    text: str
    type: Scalar


class Draft:
    def __init__(self, document: Document, program: Program, function: Node) -> None:
        self.document, self.program, self.arch = document, program, program.arch
        self.module = targeted_module(program, Options(arch=program.arch.name))
        self._head = function
        self._nodes = {node.head_span: node for node in (function, *function.walk())}
        self.function = next(
            op for op in functions(self.module) if op.origin.span == function.head_span
        )
        self.values = dict(self._paired_values())
        self._definitions = {value: written for written, value in self.values.items()}
        self._constants: dict[tuple[Node, int], Literal] = {}  # by the operand that they replace
        self._lists: dict[Span, str] = {}
        self._edits: list[Edit] = []
        self._taken = set(function.unit.value_names)

    def _paired_values(self) -> Iterator[tuple[Definition, Value]]:
        for op in (self.function, *self.function.nested()):
            node = self.node(op)
            if node.spec is op.spec:  # an implicit terminator has the origin of its owner
                yield from zip(node.results, op.results, strict=True)
                for written, region in zip(node.regions, op.regions, strict=True):
                    for block, built in zip(written, region.blocks, strict=True):
                        yield from zip(block.arguments, arguments_of(built), strict=True)

    def node(self, op: Op) -> Node:
        return self._nodes[op.origin.span]

    def name(self, value: Value) -> str:
        """The value as a message quotes it."""
        return f"`{self._definitions[value].name}`"

    def refusal(self, op: Op, reason: str) -> RefactoringError:
        line = self.document.text.count("\n", 0, op.origin.span.start) + 1
        return RefactoringError(f"`{op.name}` on line {line} {reason}")

    def set_number(self, op: Op, position: int, number: int) -> None:
        """Gives one operand another constant. Other users of the old one keep it."""
        type = scalar_type(op.operands[position])
        op.operands[position] = Builder.before(op).constant(number, type)
        self.set_literal(op, position, Literal(str(number), type))

    def set_literal(self, op: Op, position: int, literal: Literal) -> None:
        """As `set_number`, but in the text alone."""
        self._constants[self.node(op), position] = literal

    def multiply(self, op: Op, position: int, factor: int) -> None:
        """Multiplies one operand by a constant, in the text alone."""
        node, type = self.node(op), scalar_type(op.operands[position])
        mention = node.statement.operands[position]
        scale, product = self._fresh(constant_name(factor, type)), self._fresh("%trips")
        lines = [
            f"{scale} = arith.constant {factor} : {type}",
            f"{product} = arith.muli {mention.name}, {scale} : {type}",
        ]
        self._edits.append(insert_before(self.document.text, node, lines))
        self._edits.append(Edit(node.locate(mention.span), product))

    def set_list(self, op: Op, attribute: str, numbers: Sequence[int]) -> None:
        """Gives new numbers to an attribute that is written as a list, in the text alone."""
        node = self.node(op)
        if written := node.statement.written(attribute):
            self._lists[node.locate(written.span)] = str(list(numbers))

    def edits(self) -> list[Edit]:
        edits = [*self._constant_edits(), *self._edits, *self._type_edits()]
        edits += (Edit(span, text) for span, text in self._lists.items())
        return sorted(edits, key=lambda edit: edit.span)

    def _fresh(self, wanted: str) -> str:
        self._taken.add(name := fresh(wanted, self._taken))
        return name

    def _type_edits(self) -> Iterator[Edit]:
        """An alias of which every use changes alike is changed where it is defined."""
        changes = {
            node.locate(mention.type_span): type
            for node in self._nodes.values()
            for mention, value in mentions_of(node)
            if value and mention.type_span and (type := self.values[value].type) != value.fact.type
        }
        for (node, position), literal in self._constants.items():
            mention = node.statement.operands[position]
            if mention.type_span and mention.type != literal.type:
                changes[node.locate(mention.type_span)] = literal.type
        text, aliases = self.document.text, self.program.aliases
        by_spelling: dict[tuple[str, Type], list[Span]] = defaultdict(list)
        for span, type in changes.items():
            by_spelling[text[slice(*span)], type].append(span)
        mentioned = Counter(found["name"] for found in names_in(text, self.program.span))
        for (written, type), spans in by_spelling.items():
            places, model = spans, written
            if alias := aliases.get(written):
                model = text[slice(*(meaning := meaning_span(alias)))]
                places = [meaning] if mentioned[written] == len(spans) + 1 else spans
            yield from (Edit(span, _spelled(type, model)) for span in places)

    def _constant_edits(self) -> Iterator[Edit]:
        text, body = self.document.text, self._head.regions[0][0].ops
        first = next(node for node in body if not _is_constant(node))
        shared = {_literal_of(n): n.results[0].name for n in reversed(body[: body.index(first)])}
        wanted: dict[Definition, dict[tuple[Node, int], Literal]] = defaultdict(dict)
        for (node, position), literal in self._constants.items():
            old = node.operands[position]
            assert old
            if not _is_constant(old.node) or _literal_of(old.node) != literal:
                wanted[old][node, position] = literal
        left = [old for old, uses in wanted.items() if len(uses) == len(old.uses)]
        left = [old for old in left if constant_op(self.values[old])]
        for old in left:
            literal, *others = set(wanted[old].values())
            was = _literal_of(old.node)
            if not others and was.text not in old.name and was not in self._constants.values():
                del wanted[old]  # it is named for its meaning, which stays
                yield _redefined(old.node, literal)
        lines, used = [], set()
        for old, uses in wanted.items():
            for (node, position), literal in uses.items():
                if literal not in shared:
                    shared[literal] = self._fresh(_name_like(old, literal))
                    lines.append(
                        f"{shared[literal]} = arith.constant {literal.text} : {literal.type}"
                    )
                used.add(shared[literal])
                yield Edit(node.locate(node.statement.operands[position].span), shared[literal])
        if lines:
            yield insert_before(text, first, lines)
        yield from (
            delete(text, old.node) for old in left if old in wanted and old.name not in used
        )


def meaning_span(alias: Node) -> Span:
    """What stands after the `=` of an alias definition."""
    start, end = alias.statement.span
    after = alias.statement.text[start:end].partition("=")[2].lstrip()
    return alias.locate(Span(end - len(after), end))


def _spelled(type: Type, written: str) -> str:
    if isinstance(type, PointerType) and "," not in written:
        return f"!pto.ptr<{type.element}>"
    if isinstance(type, MultiTileType):
        return type.text.replace(type.slot.text, spelled_like(type.slot, written))
    return spelled_like(type, written)


def _is_constant(node: Node) -> bool:
    return node.op.spec.is_constant and isinstance(node.results[0].fact.type, Scalar)


def _literal_of(constant: Node) -> Literal:
    return Literal(str(constant.op.attr("value")), scalar_type(constant.results[0].fact))


def _redefined(constant: Node, literal: Literal) -> Edit:
    statement = constant.statement
    end = statement.location_span.start if statement.location_span else statement.span.end
    length = len(statement.quote(Span(statement.name_span.start, end)).rstrip())
    start = constant.name_span.start
    return Edit(Span(start, start + length), f"arith.constant {literal.text} : {literal.type}")


def _name_like(old: Definition, literal: Literal) -> str:
    """A name for a new constant, in the style of the one that it replaces."""
    if not literal.text.isdigit():
        return f"%cst_{literal.type}"
    style = re.fullmatch(r"%c\d+(_[a-z]\w*)", old.name)
    if style and old.fact.type == literal.type:
        return f"%c{literal.text}{style[1]}"
    return constant_name(int(literal.text), literal.type)
