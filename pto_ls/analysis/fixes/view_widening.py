"""Deletes a widening cast, and carries the narrow type to wherever the view goes.

    %wide = builtin.unrealized_conversion_cast %part : view<32x64xf32> to view<?x?xf32>
    call @helper(%wide) : (view<?x?xf32>) -> ()

becomes

    call @helper(%part) : (view<32x64xf32>) -> ()

The helper's parameter is narrowed too. If other callers pass another shape, it is copied.
"""

from collections.abc import Sequence
from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.interfaces.flow import CountedLoop, WhileLoop
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import ViewType, narrowed, shape_of, spell_shape
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.pipeline.shared.check_view_widening import widens
from pto_ls.analysis.text.editing import (
    delete,
    edited_copy,
    fresh,
    line_break,
    line_end_of,
    rewrite_type,
)


class _UnsoundError(Exception):
    """No edit keeps the program's meaning; the argument says why."""


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    if not (node.results and _is_widened(node.results[0])):
        return found
    type = narrowed(_root(node.results[0]).fact.type, ViewType)
    narrowing = _Narrowing(document.text, type, {})
    try:
        narrowing.unwiden(node.results[0])
    except _UnsoundError as reason:
        return replace(found, message=f"{found.message}. It cannot simply be removed: {reason}")
    edits = [*narrowing.edits(), *(copy for _, copy in narrowing.copies.values() if copy)]
    title = "Remove the cast" + narrowing.and_also
    return replace(found, fixes=(Fix(title, tuple(edits), safe=True),))


def _is_widened(value: Definition) -> bool:
    node = value.node
    source = node.operands[0] if node.name == CAST and len(node.operands) == 1 else None
    return bool(source and len(node.results) == 1 and widens(source.fact.type, value.fact.type))


def _root(value: Definition) -> Definition:
    """The view before any widening."""
    while _is_widened(value) and value.node.operands[0]:
        value = value.node.operands[0]
    return value


# For a helper and the positions of its narrowed parameters: the copy's name, and its insertion.
_Copies = dict[tuple[Node, tuple[int, ...]], tuple[str, Edit | None]]


class _Narrowing:
    """The edits that give some values `type`: in the text, or with `is_copy` in a helper's copy."""

    def __init__(self, text: str, type: ViewType, copies: _Copies, is_copy: bool = False) -> None:
        self.text = text
        self.type = type
        self.copies = copies
        self.is_copy = is_copy
        self.narrowed: set[Definition] = set()
        self.changes: dict[Span, str] = {}
        self.deleted: set[Node] = set()
        self.and_also = ""

    def edits(self) -> list[Edit]:
        deletions = [delete(self.text, node) for node in self.deleted]
        return sorted([*deletions, *(Edit(*change) for change in self.changes.items())])

    def _change(self, *edits: Edit) -> None:
        for span, text in edits:
            if self.changes.setdefault(span, text) != text:
                raise _UnsoundError("one call passes it together with other widened views")

    def _fits(self, value: Definition | None) -> bool:
        return bool(
            value and (_root(value) in self.narrowed or _root(value).fact.type == self.type)
        )

    def unwiden(self, value: Definition) -> None:
        """Delete the casts that lead to `value`, and those that go on from them."""
        if _is_widened(value) and value not in self.narrowed:
            first = value
            while (source := first.node.operands[0]) and _is_widened(source):
                first = source
            self.deleted.add(first.node)
            self._follow(first, _root(value).name)

    def narrow(self, value: Definition) -> None:
        """Give a parameter, or the result of a loop or branch, the narrow type."""
        if value not in self.narrowed:
            self._change(*rewrite_type(value.node, value.mention, self.type))
            self._follow(value, value.name)

    def _follow(self, value: Definition, name: str) -> None:
        self.narrowed.add(value)
        for node, mention in value.uses:
            result = node.results[0] if node.name == CAST and len(node.results) == 1 else None
            if result and (_is_widened(result) or result.fact.type == self.type):
                self.deleted.add(node)
                self._follow(result, name)
                continue
            self._change(*rewrite_type(node, mention, self.type))
            if name != value.name:
                self._change(Edit(node.locate(mention.span), name))
            position = node.statement.mentions(mention.role).index(mention)
            if node.is_call:
                self._pass_to_helper(node, value)
            elif isinstance(node.flow, CountedLoop):
                self._merge(node, position)
            elif _is_yield(node) and node.parent and not isinstance(node.parent.flow, WhileLoop):
                self._merge(node.parent, position)
            elif node.spec and node.spec.is_return:
                raise _UnsoundError("the function returns the wide view; change its result type")
            elif node.regions or _may_forward(node):
                raise _UnsoundError(f"`{node.name}` hands the wide view on")

    def _merge(self, owner: Node, position: int) -> None:
        """Narrow what a loop carries or a conditional gives, if every path agrees."""
        result = owner.results[position]
        if result in self.narrowed:
            return
        endings = (block.ops[-1] for blocks in owner.regions for block in blocks)
        sources = [op.operands[position] for op in endings if _is_yield(op)]
        targets = [result]
        if isinstance(owner.flow, CountedLoop):
            sources.append(owner.definitions("inits")[position])
            targets.append(owner.regions[0][0].arguments[position + 1])
        for source in filter(None, sources):
            if not self._fits(source) and _root(source) not in targets:
                other = spell_shape(shape_of(_root(source).fact.type))
                shapes = f"different shapes, {spell_shape(self.type.shape)} and {other}"
                raise _UnsoundError(f"the paths through `{owner.name}` yield {shapes}")
        for target in targets:
            self.narrow(target)
        for source in filter(None, sources):
            self.unwiden(source)

    def _pass_to_helper(self, call: Node, value: Definition) -> None:
        name = call.op.attr("callee")
        helper = call.lookup(name)
        if helper is None or not helper.regions[0]:
            raise _UnsoundError(f"`@{name}` has no body here, so its parameter cannot be narrowed")
        positions = tuple(at for at, operand in enumerate(call.operands) if operand is value)
        users = _users_of(helper)
        calls = (
            [call] if self.is_copy else [user for user in users if self._agrees(user, positions)]
        )
        if len(calls) == len(users) and not self.is_copy:
            self.and_also = self.and_also or f" and narrow `@{name}`"
            for position in positions:
                self.narrow(helper.regions[0][0].arguments[position])
        else:
            self.and_also = f" and give this shape its own copy of `@{name}`"
            copy = SymbolAttr(self._copy(helper, positions)).text
            self._change(*(Edit(_span_of(other, "callee"), copy) for other in calls))
        for other in calls:
            for operand in filter(None, (other.operands[at] for at in positions)):
                self.unwiden(operand)

    def _agrees(self, user: Node, positions: Sequence[int]) -> bool:
        """Whether it is a call that passes views of the narrow type there too."""
        passed = user.operands if user.is_call else []
        return len(passed) > max(positions) and all(self._fits(passed[at]) for at in positions)

    def _copy(self, helper: Node, positions: Sequence[int]) -> str:
        key = (helper, tuple(positions))
        if key not in self.copies:
            taken = [*helper.symbols(), *(name for name, _ in self.copies.values())]
            name = fresh(f"{helper.symbol}_{spell_shape(self.type.shape).replace('?', 'n')}", taken)
            self.copies[key] = name, None  # for a helper that calls itself
            inner = _Narrowing(self.text, self.type, self.copies, is_copy=True)
            for position in positions:
                inner.narrow(helper.regions[0][0].arguments[position])
            inner._change(Edit(_span_of(helper, "sym_name"), SymbolAttr(name).text))
            start, end = helper.span
            body = edited_copy(self.text, helper.span, inner.edits())
            gap = line_end_of(self.text) + line_break(self.text, start)
            self.copies[key] = name, Edit(Span(end, end), gap + body)
        return self.copies[key][0]


def _users_of(helper: Node) -> list[Node]:
    """The statements of its module that name it."""
    symbol = SymbolAttr(helper.symbol or "")
    nodes = (node for function in helper.block.ops for node in function.walk())
    return [node for node in nodes if symbol in node.statement.attributes.values()]


def _span_of(node: Node, attribute: str) -> Span:
    written = node.statement.written(attribute)
    if written is None or node.statement.is_generic:
        raise _UnsoundError("the helper or its call is written in generic form")
    return node.locate(written.span)


def _is_yield(node: Node) -> bool:
    """Whether the op ends a region of a loop or branch, and passes its operands to that op."""
    ends_region = node.spec and node.spec.is_terminator and not node.successors
    return bool(ends_region and node.parent and node.parent.spec and node.parent.spec.is_structured)


def _may_forward(node: Node) -> bool:
    """No standard op reads a view, so one that takes a view passes it somewhere else."""
    return node.spec is not None and node.spec.level == "standard" and node.name != CAST
