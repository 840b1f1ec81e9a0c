"""What LSP asks of a server's start and end, and of what it sends to a plain client."""

import json
import subprocess
import sys

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pto_ls.analysis.text import markdown
from pto_ls.server.settings import EditorSettings
from tests.pto_ls.cli.samples import PTO_LS
from tests.pto_ls.server.test_server import DOCUMENT, URI, Editor, client
from tests.support import example

__all__ = ["client"]


@pytest.fixture
def server():
    with subprocess.Popen(PTO_LS, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process
        process.kill()


def send(server, method, params=None, **number):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def error_code(server, method, params=None):
    """The very next message must be the answer."""
    send(server, method, params, id=1)
    size = int(server.stdout.readline().split()[1])
    answer = json.loads(server.stdout.read(size + 2))
    assert answer["id"] == 1
    return answer.get("error", {}).get("code")


def test_messages_before_initialize_and_after_shutdown_are_refused(server):
    document = {"uri": URI, "languageId": "pto", "version": 0, "text": "?"}
    start = {"processId": None, "capabilities": {}}

    def codes():
        send(server, "textDocument/didOpen", {"textDocument": document})
        asked = [("workspace/symbol", {"query": ""}), ("textDocument/hover", {}), ("x/y", {})]
        return {error_code(server, *request) for request in asked}

    assert codes() == {lsp.ErrorCodes.ServerNotInitialized}
    assert error_code(server, "initialize", start) is None
    assert error_code(server, "initialize", start) == lsp.ErrorCodes.InvalidRequest
    assert error_code(server, "shutdown") is None
    assert codes() == {lsp.ErrorCodes.InvalidRequest}
    send(server, "exit")
    assert server.wait(60) == 0


def test_the_server_ends_with_its_client_though_the_pipe_stays_open(server):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        error_code(server, "initialize", {"processId": editor.pid, "capabilities": {}})
        assert error_code(server, "workspace/symbol", {"query": ""}) is None
        editor.kill()
    assert server.wait(60) == 1


async def test_a_plain_client_gets_plain_text_whole_labels_and_commands(client):
    @client.feature(lsp.WORKSPACE_APPLY_EDIT)
    def apply(params):
        editor.apply(*params.edit.changes[URI])
        return lsp.ApplyWorkspaceEditResult(True)

    editor = Editor(client)
    plain = {"textDocument": {}, "workspace": {"applyEdit": True}}
    await editor.start(example("mistakes/widening"), plain)
    assert editor.offered.capabilities.code_action_provider is True

    at = editor.at("%view,", 2)
    hover = (await client.text_document_hover_async(lsp.HoverParams(DOCUMENT, at))).contents
    assert (hover.kind, "128 × 64" in hover.value) == ("plaintext", True)
    assert not set(hover.value) & set("`*\\")

    at = editor.at("tload ins(", 10)
    help = await client.text_document_signature_help_async(lsp.SignatureHelpParams(DOCUMENT, at))
    form = help.signatures[0]
    assert form.parameters
    assert all(parameter.label in form.label for parameter in form.parameters)

    (cast,) = await editor.sees("view-widening")
    asked = lsp.CodeActionParams(DOCUMENT, cast.range, lsp.CodeActionContext([cast]))
    command, *_ = await client.text_document_code_action_async(asked)
    run = lsp.ExecuteCommandParams(command.command, command.arguments)
    await client.workspace_execute_command_async(run)
    await editor.sees()
    with pytest.raises(JsonRpcException, match="changed"):
        await client.workspace_execute_command_async(run)


@pytest.mark.parametrize("text", ["a", "`a` **b**", r"a\_b ```"])
def test_plain_text_is_what_was_marked_up(text):
    for mark in (markdown.code, markdown.block, markdown.plain):
        assert markdown.without_markup(markdown.facts([("x", "y")]) + "\n" + mark(text)) == (
            f"- x: y\n{text}"
        )


@pytest.mark.parametrize(
    ("folder", "file"),
    [
        ("file:///c%3A/work", "file:///C:/work/a.pto"),
        ("file:///my%20work/", "file:///my%20work/a.pto"),
        ("file:///中", "file:///%E4%B8%AD/a.pto"),
        ("remote://host/a%20b", "remote://host/a%20b/a.pto"),
    ],
)
def test_a_folder_s_settings_hold_however_its_uri_is_spelt(folder, file):
    settings = EditorSettings()
    settings.take({"arch": "a5"}, folder)
    assert settings.of(file) == {"arch": "a5"}
    assert settings.of(file.replace("/a.pto", "2/a.pto")) == {}
