"""Definition, references, symbols, call hierarchy and links."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from compiler.frontend.tree import Node
from pto_ls.analysis.background.tasks import function_occurrences
from pto_ls.analysis.call_hierarchy import calls, function_at
from pto_ls.analysis.links import source_links
from pto_ls.analysis.references import Occurrence, defined_target, definition_span, occurrences
from pto_ls.analysis.symbols import Symbol, function_symbol, symbols
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.text.targets import Target
from pto_ls.analysis.workspace.linking import FunctionIndex
from pto_ls.analysis.workspace.origins import SourceFiles
from pto_ls.analysis.workspace.reports import linked_functions
from pto_ls.server.open_file import OpenFile, Translator
from pto_ls.server.problems import plain_range
from pto_ls.server.routes import handles
from pto_ls.server.session import PATIENCE_SECONDS, Session

_KINDS = {
    "module": lsp.SymbolKind.Module,
    "function": lsp.SymbolKind.Function,
    "region": lsp.SymbolKind.Namespace,
    "tile": lsp.SymbolKind.Variable,
    "alias": lsp.SymbolKind.TypeParameter,
}


def _shared_function(file: OpenFile, target: Target | None) -> tuple[str, bool] | None:
    """The name of the target and whether it has a body, if other files may have that function."""
    linked = linked_functions(file.buffer.document) if target and target.sigil == "@" else ()
    shared = (node for _, node in linked if target and node is target.meaning)
    return next(((node.symbol or "", any(node.regions)) for node in shared), None)


async def _known_functions(ls: Session, file: OpenFile) -> FunctionIndex:
    await ls.live.settled(PATIENCE_SECONDS)
    await ls.settled(file, PATIENCE_SECONDS)
    return ls.problems.functions


@handles(lsp.TEXT_DOCUMENT_DEFINITION)
async def definition(
    ls: Session, params: lsp.DefinitionParams
) -> lsp.Location | list[dict[str, object]] | None:
    """A declared function leads to the file that defines it, or else to its declaration."""
    file = ls.file(params)
    target = defined_target(file.buffer.document, file.offset(params.position))
    own = file.location(definition_span(target)) if target else None
    name, has_body = _shared_function(file, target) or ("", True)
    if has_body or file.path is None:
        return own
    found = (await _known_functions(ls, file)).definitions(file.path, name)
    return [{"uri": path.as_uri(), "range": plain_range(where)} for path, where in found] or own


def _occurrences(file: OpenFile, position: lsp.Position) -> list[Occurrence]:
    target = defined_target(file.buffer.document, file.offset(position))
    return occurrences(file.buffer.document, target) if target else []


@handles(lsp.TEXT_DOCUMENT_REFERENCES)
async def references(ls: Session, params: lsp.ReferenceParams) -> list[lsp.Location]:
    file, with_definition = ls.file(params), params.context.include_declaration

    def locations(where: Translator, found: list[Occurrence]) -> list[lsp.Location]:
        return [where.location(o.span) for o in found if with_definition or not o.is_definition]

    found = locations(file, _occurrences(file, params.position))
    target = defined_target(file.buffer.document, file.offset(params.position))
    if file.path and (shared := _shared_function(file, target)):
        for path in sorted((await _known_functions(ls, file)).sharers(file.path, *shared)):
            uri, text = ls.text_at(path)
            others = await ls.on_text(uri, text, partial(function_occurrences, shared[0]))
            found += locations(Translator(uri, Lines(text, ls.encoding)), others)
    return found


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
    file, kinds = ls.file(params), _KINDS
    if not ls.knows("text_document.document_symbol.symbol_kind.value_set", kinds["alias"]):
        kinds = kinds | {"alias": lsp.SymbolKind.Class}  # one that every client knows

    def nested(symbol: Symbol) -> lsp.DocumentSymbol:
        ranges = file.range(symbol.span), file.range(symbol.name_span)
        children = list(map(nested, symbol.children))
        return lsp.DocumentSymbol(
            symbol.name, kinds[symbol.kind], *ranges, symbol.detail, children=children
        )

    def flat(symbols: list[Symbol], container: str | None) -> Iterator[lsp.SymbolInformation]:
        for symbol in symbols:
            place = file.location(symbol.span)
            yield lsp.SymbolInformation(
                place, symbol.name, kinds[symbol.kind], container_name=container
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
    file, source_files = ls.file(params), SourceFiles(ls.folders)
    base = next(iter([file.path.parent] if file.path else ls.folders), Path.cwd())
    uris: dict[str, str] = {}
    found = []
    for span, source in source_links(file.buffer.document):
        if (name := source.file or "") not in uris:
            uris[name] = (source_files.named(name, file.path) or base / name).as_uri()
        target = f"{uris[name]}#L{source.line},{source.column}"
        found.append(
            lsp.DocumentLink(file.range(span), target, f"Open {name} at line {source.line}")
        )
    return found
