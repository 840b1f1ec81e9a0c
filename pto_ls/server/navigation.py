"""Definition, references, symbols, call hierarchy and links."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types as lsp

from compiler.frontend.tree import Node
from pto_ls.analysis.call_hierarchy import calls, function_at
from pto_ls.analysis.links import source_links
from pto_ls.analysis.references import Occurrence, defined_target, definition_span, occurrences
from pto_ls.analysis.symbols import Symbol, function_symbol, symbols
from pto_ls.server.open_file import OpenFile, path_of
from pto_ls.server.routes import handles
from pto_ls.server.session import Session

_KINDS = {
    "module": lsp.SymbolKind.Module,
    "function": lsp.SymbolKind.Function,
    "region": lsp.SymbolKind.Namespace,
    "tile": lsp.SymbolKind.Variable,
    "alias": lsp.SymbolKind.TypeParameter,
}


@handles(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(ls: Session, params: lsp.DefinitionParams) -> lsp.Location | None:
    file = ls.file(params)
    target = defined_target(file.buffer.document, file.offset(params.position))
    return file.location(definition_span(target)) if target else None


def _occurrences(file: OpenFile, position: lsp.Position) -> list[Occurrence]:
    target = defined_target(file.buffer.document, file.offset(position))
    return occurrences(file.buffer.document, target) if target else []


@handles(lsp.TEXT_DOCUMENT_REFERENCES)
def references(ls: Session, params: lsp.ReferenceParams) -> list[lsp.Location]:
    file, with_definition = ls.file(params), params.context.include_declaration
    found = _occurrences(file, params.position)
    return [
        file.location(span) for span, is_definition in found if with_definition or not is_definition
    ]


@handles(lsp.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def highlights(ls: Session, params: lsp.DocumentHighlightParams) -> list[lsp.DocumentHighlight]:
    file, kinds = ls.file(params), (lsp.DocumentHighlightKind.Read, lsp.DocumentHighlightKind.Write)
    found = _occurrences(file, params.position)
    return [
        lsp.DocumentHighlight(file.range(span), kinds[is_definition])
        for span, is_definition in found
    ]


@handles(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(
    ls: Session, params: lsp.DocumentSymbolParams
) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
    file = ls.file(params)

    def nested(symbol: Symbol) -> lsp.DocumentSymbol:
        ranges = file.range(symbol.span), file.range(symbol.name_span)
        children = list(map(nested, symbol.children))
        return lsp.DocumentSymbol(
            symbol.name, _KINDS[symbol.kind], *ranges, symbol.detail, children=children
        )

    def flat(symbols: list[Symbol], container: str | None) -> Iterator[lsp.SymbolInformation]:
        for symbol in symbols:
            place = file.location(symbol.span)
            yield lsp.SymbolInformation(
                place, symbol.name, _KINDS[symbol.kind], container_name=container
            )
            yield from flat(symbol.children, symbol.name)

    found = symbols(file.buffer.document)
    if ls.can("text_document.document_symbol.hierarchical_document_symbol_support"):
        return list(map(nested, found))
    return list(flat(found, None))


def _call_item(file: OpenFile, function: Node) -> lsp.CallHierarchyItem:
    symbol = function_symbol(function)
    ranges = file.range(symbol.span), file.range(symbol.name_span)
    return lsp.CallHierarchyItem(
        symbol.name, lsp.SymbolKind.Function, file.uri, *ranges, detail=symbol.detail
    )


@handles(lsp.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)
def call_root(
    ls: Session, params: lsp.CallHierarchyPrepareParams
) -> list[lsp.CallHierarchyItem] | None:
    file = ls.file(params)
    function = function_at(file.buffer.document, file.offset(params.position))
    return [_call_item(file, function)] if function else None


def _calls(
    ls: Session, item: lsp.CallHierarchyItem, incoming: bool
) -> Iterator[tuple[lsp.CallHierarchyItem, list[lsp.Range]]]:
    file = ls.opened(item.uri)
    function = function_at(file.buffer.document, file.offset(item.selection_range.start))
    ranges: dict[Node, list[lsp.Range]] = defaultdict(list)
    for caller, callee, span in calls(file.buffer.document):
        if function is (callee if incoming else caller):
            ranges[caller if incoming else callee].append(file.range(span))
    return ((_call_item(file, other), found) for other, found in ranges.items())


@handles(lsp.CALL_HIERARCHY_INCOMING_CALLS)
def callers(
    ls: Session, params: lsp.CallHierarchyIncomingCallsParams
) -> list[lsp.CallHierarchyIncomingCall]:
    return [lsp.CallHierarchyIncomingCall(*call) for call in _calls(ls, params.item, True)]


@handles(lsp.CALL_HIERARCHY_OUTGOING_CALLS)
def callees(
    ls: Session, params: lsp.CallHierarchyOutgoingCallsParams
) -> list[lsp.CallHierarchyOutgoingCall]:
    return [lsp.CallHierarchyOutgoingCall(*call) for call in _calls(ls, params.item, False)]


@handles(lsp.TEXT_DOCUMENT_DOCUMENT_LINK, lsp.DocumentLinkOptions())
def links(ls: Session, params: lsp.DocumentLinkParams) -> list[lsp.DocumentLink]:
    """A relative path counts from the file's folder, or else from a workspace folder."""
    file = ls.file(params)
    own = path_of(file.uri)
    bases = [*([own.parent] if own else []), *ls.folders] or [Path.cwd()]
    uris: dict[str, str] = {}
    found = []
    for span, source in source_links(file.buffer.document):
        if (name := source.file or "") not in uris:
            paths = [base / name for base in bases]
            uris[name] = next(filter(os.path.isfile, paths), paths[0]).as_uri()
        target = f"{uris[name]}#L{source.line},{source.column}"
        found.append(
            lsp.DocumentLink(file.range(span), target, f"Open {name} at line {source.line}")
        )
    return found
