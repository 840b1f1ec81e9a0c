"""The hover explains a finding, in the language of the editor."""

import asyncio

import pytest
from lsprotocol import types as lsp

from compiler.diagnostics import Diagnostic, Severity, Span
from pto_ls.analysis.hover.findings import with_explanations
from pto_ls.analysis.text.lines import Lines
from tests.pto_ls.server.test_server import DOCUMENT, URI, client
from tests.support import example

__all__ = ["client"]


@pytest.mark.parametrize(
    ("locale", "summary"),
    [
        (None, "A cast makes a view's shape more dynamic."),
        ("zh-cn", "类型转换把视图的形状变得更动态了。"),
    ],
)
async def test_the_hover_explains_what_is_underlined(client, locale, summary):
    text = example("mistakes/widening")
    await client.initialize_session(lsp.InitializeParams(lsp.ClientCapabilities(), locale=locale))
    client.text_document_did_open(
        lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(URI, "pto", 0, text))
    )
    async with asyncio.timeout(60):
        while not client.diagnostics.get(URI):
            await client.wait_for_notification(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

    async def hover(words):
        position = lsp.Position(*Lines(text, "utf-16").position(text.index(words) + 1))
        found = await client.text_document_hover_async(lsp.HoverParams(DOCUMENT, position))
        return found.contents.value

    usual, _, explanation = (await hover("%wide =")).partition("view-widening")
    assert "%wide" in usual and summary in explanation
    assert "view-widening" not in await hover("pto.make_tensor_view")


def test_each_code_is_explained_once_and_an_unused_value_not_at_all():
    error = Diagnostic("syntax", "", Span(0, 4))
    hint = Diagnostic("unused-value", "", Span(0, 9), Severity.HINT)
    found = with_explanations(None, [error, error, hint], 2, "")
    assert found.span == error.span
    assert found.markdown.count("**syntax**") == 1 and "unused-value" not in found.markdown
    assert with_explanations(None, [error, hint], 7, "") is None
