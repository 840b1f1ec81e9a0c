"""Hover, completion and signature help."""

import re
from itertools import starmap

from lsprotocol import types as lsp

from pto_ls.analysis.completion import complete
from pto_ls.analysis.completion.items import Category, Item
from pto_ls.analysis.hover import hover, with_cost
from pto_ls.analysis.hover.findings import with_explanations
from pto_ls.analysis.signature_help import signature_help
from pto_ls.server.routes import handles
from pto_ls.server.session import Session

_PLACEHOLDER = re.compile(r"\$\{\d+[:|]([^,|}]*)[^}]*\}")  # with its default, or first choice
_KINDS: dict[Category, lsp.CompletionItemKind] = {
    "op": lsp.CompletionItemKind.Function,
    "value": lsp.CompletionItemKind.Variable,
    "type": lsp.CompletionItemKind.Class,
    "attribute": lsp.CompletionItemKind.Property,
    "case": lsp.CompletionItemKind.EnumMember,
    "function": lsp.CompletionItemKind.Method,
    "keyword": lsp.CompletionItemKind.Keyword,
}


@handles(lsp.TEXT_DOCUMENT_HOVER)
def show_hover(ls: Session, params: lsp.HoverParams) -> lsp.Hover | None:
    file = ls.file(params)
    buffer, offset = file.buffer, file.offset(params.position)
    if found := hover(buffer.document, offset, buffer.insights):
        found = with_cost(found, buffer.document, buffer.costs)
    found = with_explanations(found, buffer.diagnostics, offset, ls.locale)
    if found is None:
        return None
    return lsp.Hover(ls.markup(found.markdown), file.range(found.span))


@handles(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=list("%@^!#.:<=")))
def show_completions(ls: Session, params: lsp.CompletionParams) -> lsp.CompletionList:
    file = ls.file(params)
    span, items, is_complete = complete(file.buffer.document, file.offset(params.position))
    replaced = file.range(span)
    snippets = ls.can("text_document.completion.completion_item.snippet_support")
    kinds = _KINDS
    if not ls.knows("text_document.completion.completion_item_kind.value_set", kinds["case"]):
        kinds = kinds | {"case": lsp.CompletionItemKind.Value}  # one that every client knows

    def translated(rank: int, item: Item) -> lsp.CompletionItem:
        is_snippet = item.is_snippet and snippets
        return lsp.CompletionItem(
            item.label,
            kind=kinds[item.category],
            detail=item.detail or None,
            documentation=item.doc or None,
            sort_text=f"{rank:04}",
            insert_text_format=lsp.InsertTextFormat.Snippet if is_snippet else None,
            text_edit=lsp.TextEdit(replaced, _inserted(item, snippets)),
        )

    return lsp.CompletionList(not is_complete, [*starmap(translated, enumerate(items))])


def _inserted(item: Item, snippets: bool) -> str:
    if item.insert is None or snippets or not item.is_snippet:
        return item.insert or item.label
    return item.label if item.category == "op" else _PLACEHOLDER.sub(r"\1", item.insert)


@handles(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, lsp.SignatureHelpOptions(list("(,["), [" "]))
def show_signature(ls: Session, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
    file = ls.file(params)
    found = signature_help(file.buffer.document, file.offset(params.position))
    if found is None:
        return None
    about_labels = "text_document.signature_help.signature_information.parameter_information"
    takes_offsets = ls.can(f"{about_labels}.label_offset_support")

    def part(label: str, start: int, end: int) -> str | tuple[int, int]:
        width = file.lines.width
        return (width(label[:start]), width(label[:end])) if takes_offsets else label[start:end]

    signatures = [
        lsp.SignatureInformation(
            label,
            doc or None,
            [
                lsp.ParameterInformation(part(label, start, end), about or None)
                for (start, end), about in parameters
            ],
        )
        for label, doc, parameters in found.signatures
    ]
    return lsp.SignatureHelp(signatures, found.form, found.parameter)
