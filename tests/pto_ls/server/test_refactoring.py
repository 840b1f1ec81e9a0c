"""The refactorings, as an editor asks for them."""

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

import pto_ls
from tests.pto_ls.analysis.refactorings.kernels import RMS_NORM
from tests.pto_ls.server.test_server import URI, Editor, client

__all__ = ["client"]

LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
RESOLVING = {
    "textDocument": {"codeAction": {**LITERALS, "resolveSupport": {"properties": ["edit"]}}},
    "workspace": {"workspaceEdit": {"documentChanges": True, "changeAnnotationSupport": {}}},
    "experimental": {"commands": ["pto.askForTile"]},
}


async def actions_at(editor, text, kind):
    """As plain JSON, since lsprotocol takes an action with a `command` for a command."""
    at = editor.at(text, 1)
    place = {"line": at.line, "character": at.character}
    params = {"textDocument": {"uri": URI}, "range": {"start": place, "end": place}}
    context = {"diagnostics": [], "only": [kind]}
    return await editor.ask("textDocument/codeAction", params | {"context": context})


async def test_an_overflow_has_a_fix_that_is_worked_out_when_chosen(client):
    text = RMS_NORM.replace("constant 8320", "constant 196096")
    editor = await Editor(client).start(text, RESOLVING)
    (change,) = await actions_at(editor, "%tmp = ", "refactor.rewrite.tile")
    assert change["command"]["command"] == "pto.askForTile"
    assert change["command"]["arguments"][0]["to"] == "16x64xf32"
    *_, offered = await actions_at(editor, "%tmp = ", "quickfix")
    assert offered["diagnostics"][0]["code"] == "tile-past-end" and "edit" not in offered

    fix = lsp.CodeAction(offered["title"], data=offered["data"])
    edit = (await client.code_action_resolve_async(fix)).edit
    assert edit.change_annotations["placeTiles"].needs_confirmation
    editor.apply(*edit.document_changes[0].edits)
    assert editor.lines.text == pto_ls.place_tiles(text)
    with pytest.raises(JsonRpcException) as raised:
        await client.code_action_resolve_async(fix)
    assert raised.value.code == lsp.LSPErrorCodes.ContentModified


async def test_another_editor_sends_a_command(client):
    @client.feature(lsp.WORKSPACE_APPLY_EDIT)
    def apply(params):
        editor.apply(*params.edit.changes[URI])
        return lsp.ApplyWorkspaceEditResult(True)

    def run(*arguments):
        params = lsp.ExecuteCommandParams("pto.refactor", list(arguments))
        return client.workspace_execute_command_async(params)

    abilities = {"textDocument": {"codeAction": LITERALS}, "workspace": {"applyEdit": True}}
    editor = await Editor(client).start(RMS_NORM, abilities)
    at = editor.at("%chunk = ")
    request = {"name": "changeTile", "uri": URI, "line": at.line, "character": at.character}
    for wrong, reason in [
        (request | {"to": "16x96"}, "would not cover"),
        (request | {"to": 3}, "`to` must be given"),
        (request | {"name": "other"}, "`name` must be"),
        (request | {"line": 0, "to": "f16"}, "no tile"),
        ("changeTile", "one object"),
    ]:
        with pytest.raises(JsonRpcException, match=reason):
            await run(wrong)
    assert await run(request | {"to": "16x32"})
    retiled = pto_ls.change_tile(RMS_NORM, "chunk", "16x32")
    assert editor.lines.text == retiled

    assert await actions_at(editor, "%chunk = ", "refactor.rewrite.tile") == []
    (naming,) = await actions_at(editor, "%chunk = ", "refactor.extract")
    assert await run(*naming["command"]["arguments"])
    assert editor.lines.text == pto_ls.name_types(retiled)
