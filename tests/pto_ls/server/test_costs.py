"""The profile, as an editor shows it."""

import asyncio

from lsprotocol import types as lsp

import pto_ls
from tests.pto_ls.server.test_server import DOCUMENT, RICH, URI, Editor, client
from tests.support import example

__all__ = ["client"]
SHOWING = {"textDocument": {**RICH, "codeLens": {}, "inlayHint": {}}}
EVERYTHING = lsp.Range(lsp.Position(0, 0), lsp.Position(999, 0))


async def lenses(client, count):
    """The profile's lenses, once there are so many."""
    async with asyncio.timeout(120):
        while True:
            found = await client.text_document_code_lens_async(lsp.CodeLensParams(DOCUMENT))
            own = [lens.command for lens in found if lens.command.command == "pto.showTimeline"]
            if len(own) == count:
                return own
            await asyncio.sleep(0.05)


async def test_costs_and_advice_follow_the_text(client):
    stored = "outs(%sum_part : !window)"
    text = example("add").replace(stored, f'{stored} loc("add.py":7:1)')
    editor = await Editor(client).start(text, SHOWING)
    estimate, advice = await lenses(client, 2)
    assert estimate.title.startswith(pto_ls.profile(text).headline)
    assert "% guessed, for %rows = " in estimate.title
    assert list(advice.arguments) == [URI, editor.at("scf.for").line]

    hints = await client.text_document_inlay_hint_async(lsp.InlayHintParams(DOCUMENT, EVERYTHING))
    (share,) = (hint for hint in hints if hint.position == editor.at("pto.tstore", 10))
    assert share.label.endswith("%, a guess")
    hover = await client.text_document_hover_async(lsp.HoverParams(DOCUMENT, editor.at("tstore")))
    assert "cycles on MTE3" in hover.contents.value and "`add.py:7` takes" in hover.contents.value

    view = await editor.ask("pto/timeline", {"uri": URI, "line": estimate.arguments[1]})
    assert f'data-line="{editor.at("pto.tadd").line + 1}"' in view.svg
    assert view.remarks[0].text.startswith("add.py:7: about")

    at = lsp.Range(editor.at("scf.for"), editor.at("scf.for"))
    context = lsp.CodeActionContext([], only=["refactor.rewrite.speed"])
    (action,) = await client.text_document_code_action_async(
        lsp.CodeActionParams(DOCUMENT, at, context)
    )
    assert action.title == advice.title
    editor.apply(*action.edit.changes[URI])
    assert pto_ls.diff(text, editor.lines.text).same
    async with asyncio.timeout(120):
        while (await lenses(client, 1))[0].title == estimate.title:
            await asyncio.sleep(0.05)

    editor.type(editor.at("%right :"), "%")
    broken = await editor.ask("pto/timeline", {"uri": URI, "line": estimate.arguments[1]})
    assert broken.svg is None and broken.error.startswith("the file has an error")

    client.workspace_did_change_configuration(
        lsp.DidChangeConfigurationParams({"pto": {"profile": False}})
    )
    await lenses(client, 0)
