"""Ops, values, functions and blocks."""

from collections.abc import Iterator, Sequence

from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.registry import all_ops
from compiler.dialect.spec import OpSpec
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.op_syntax import snippet, written_name
from pto_ls.analysis.text.places import block_at, region_of, visible_values
from pto_ls.analysis.text.probing import Expected, Typing

_LEVEL_ORDER = ("tile", "standard", "scalar", "vpto", "vmi")


def ops(typing: Typing, has_results: bool) -> Iterator[Item]:
    """Op names, with their whole syntax unless the rest of the statement is there already."""
    word, rest = typing.word, typing.line_after.strip()
    is_alone = not rest or rest.startswith(("}", "//"))

    def rank(spec: OpSpec) -> tuple[bool, bool, int]:
        name = written_name(spec)
        starts = name.startswith(word) or name.rpartition(".")[2].startswith(word)
        return not starts, word not in name, _LEVEL_ORDER.index(spec.level)

    for spec in sorted(all_ops().values(), key=rank):
        if spec.results or not has_results:
            syntax = snippet(spec, with_results=not has_results) if is_alone else None
            yield Item(written_name(spec), "op", spec.family, syntax, is_alone, spec.doc)


def values(typing: Typing, expected: Sequence[Expected]) -> Iterator[Item]:
    """The visible values: those of a fitting type first, and within that the nearest."""
    operands = typing.spec.operands if typing.spec else {}
    wanted = [operands[role] for form in expected for role in form.operands if role in operands]
    others = []
    for value in visible_values(typing.document, typing.start):
        item = Item(value.name, "value", str(value.fact.type))
        if not wanted or any(kind.accepts(value.fact.type) for kind in wanted):
            yield item
        else:
            others.append(item)
    yield from others


def labels(typing: Typing) -> Iterator[Item]:
    block = block_at(typing.document, typing.start)
    for other in region_of(block) if block else ():
        if other.label:
            yield Item(other.label.name, "keyword")


def symbols(typing: Typing) -> Iterator[Item]:
    """The symbols in scope, but none after `func.func` or `module`, where a new name is wanted."""
    if typing.node and "sym_name" not in (typing.spec.attributes if typing.spec else ()):
        for name, function in typing.node.symbol_table().items():
            signature = str(function.statement.attributes.get("function_type", ""))
            yield Item(SymbolAttr(name).text, "function", signature)
