"""Ops, values, functions and blocks."""

from collections.abc import Iterator, Sequence

from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.kinds import Kind
from compiler.dialect.registry import all_ops
from compiler.dialect.spec import OpSpec
from compiler.frontend.document import Document
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.op_syntax import snippet, written_name
from pto_ls.analysis.text.places import block_at, visible_values

_LEVEL_ORDER = ("tile", "standard", "vpto", "vmi")


def ops(word: str, has_results: bool) -> Iterator[Item]:
    def rank(spec: OpSpec) -> tuple[bool, bool, int]:
        name = written_name(spec)
        starts = name.startswith(word) or name.rpartition(".")[2].startswith(word)
        return not starts, word not in name, _LEVEL_ORDER.index(spec.level)

    for spec in sorted(all_ops().values(), key=rank):
        if spec.results or not has_results:
            yield Item(
                written_name(spec),
                "op",
                spec.family,
                snippet(spec, not has_results),
                True,
                spec.doc,
            )


def values(document: Document, offset: int, wanted: Sequence[Kind]) -> Iterator[Item]:
    """Those of a fitting type first, and within that the nearest."""
    others = []
    for value in visible_values(document, offset):
        item = Item(value.name, "value", str(value.fact.type))
        if not wanted or any(kind.accepts(value.fact.type) for kind in wanted):
            yield item
        else:
            others.append(item)
    yield from others


def labels_and_symbols(document: Document, offset: int, sigil: str) -> Iterator[Item]:
    block = block_at(document, offset)
    owner = block.owner if block else None
    if owner and sigil == "^":
        labels = (each.label for blocks in owner.regions if block in blocks for each in blocks)
        yield from (Item(label.statement.name, "keyword") for label in labels if label)
    elif owner:
        for name, function in owner.symbol_table().items():
            signature = str(function.statement.attributes.get("function_type", ""))
            yield Item(SymbolAttr(name).text, "function", signature)
