"""The server as an editor sees it."""

import asyncio
import itertools
import sys

import pytest
import pytest_lsp
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

from compiler.diagnostics import Edit, Span
from pto_ls.analysis.text.lines import Lines
from tests.support import example, kernel

URI = "untitled:kernel"
DOCUMENT = lsp.TextDocumentIdentifier(URI)
_NUMBERS = itertools.count()
RICH = {
    "hover": {"contentFormat": ["markdown"]},
    "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
}
PULLING = {"textDocument": {**RICH, "diagnostic": {}}}


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[sys.executable, "-m", "pto_ls"]))
async def client(lsp_client: LanguageClient):
    yield
    await asyncio.wait_for(lsp_client.shutdown_session(), 60)


class Editor:
    def __init__(self, client):
        self.client = client
        self.version = 0

    async def initialize(self, capabilities=None, encoding="utf-16", folders=()):
        raw = {"general": {"positionEncodings": [encoding]}, "textDocument": RICH}
        raw |= capabilities or {}
        abilities = self.client.protocol._converter.structure(raw, lsp.ClientCapabilities)
        roots = [lsp.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders]
        self.offered = await self.client.initialize_session(
            lsp.InitializeParams(abilities, workspace_folders=roots)
        )

    async def start(self, text, capabilities=None, encoding="utf-16", uri=URI, folders=()):
        await self.initialize(capabilities, encoding, folders)
        self.lines, self.uri = Lines(text, encoding), uri
        self.client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "pto", 0, text))
        )
        return self

    def at(self, text, shift=0):
        return lsp.Position(*self.lines.position(self.lines.text.index(text) + shift))

    def quote(self, range):
        start, end = (self.lines.offset(p.line, p.character) for p in (range.start, range.end))
        return self.lines.text[start:end]

    def apply(self, *edits):
        for edit in sorted(edits, key=lambda e: e.range.start, reverse=True):
            ends = (
                self.lines.offset(p.line, p.character) for p in (edit.range.start, edit.range.end)
            )
            self.lines.apply(Edit(Span(*ends), edit.new_text))
            self.version += 1
            change = lsp.TextDocumentContentChangePartial(edit.range, edit.new_text)
            self.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(
                    lsp.VersionedTextDocumentIdentifier(self.version, self.uri), [change]
                )
            )

    def type(self, position, text):
        self.apply(lsp.TextEdit(lsp.Range(position, position), text))

    async def sees(self, *codes):
        """Wait until exactly these errors are shown."""
        async with asyncio.timeout(60):
            while True:
                found = [
                    d
                    for d in self.client.diagnostics.get(self.uri, [None])
                    if not d or d.severity == 1
                ]
                if None not in found and [d.code for d in found] == list(codes):
                    return found
                await self.client.wait_for_notification(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

    async def ask(self, method, params):
        """Send JSON as it is, right or wrong."""
        protocol, number = self.client.protocol, next(_NUMBERS)
        answer = protocol._request_futures[number] = asyncio.get_running_loop().create_future()
        protocol._send_data({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        return await asyncio.wait_for(answer, 60)


async def test_open_type_hover_and_fix(client):
    editor = await Editor(client).start(example("mistakes/widening"))
    (cast,) = await editor.sees("view-widening")
    assert [note.message for note in cast.related_information] == [
        "the view comes from here",
        "the widened view is used here",
    ]

    editor.type(editor.at("module"), "// a new line\n")
    editor.type(editor.at("%tile :", 5), "z")
    moved, typo = await editor.sees("view-widening", "undefined-value")
    assert editor.quote(moved.range).startswith("%wide = builtin")
    editor.apply(lsp.TextEdit(typo.range, "%tile"))
    (cast,) = await editor.sees("view-widening")

    hover = await client.text_document_hover_async(
        lsp.HoverParams(DOCUMENT, editor.at("%view,", 2))
    )
    assert "128 × 64" in hover.contents.value

    actions = await client.text_document_code_action_async(
        lsp.CodeActionParams(DOCUMENT, cast.range, lsp.CodeActionContext([cast]))
    )
    assert actions[0].title == "Remove the cast"
    editor.apply(*actions[0].edit.changes[URI])
    await editor.sees()
    assert "%wide" not in editor.lines.text


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 43), ("utf-16", 38), ("utf-32", 37)])
async def test_positions_count_in_the_agreed_units(client, encoding, column):
    text = "// \x0c \u2028\n" + kernel('pto.barrier <PIPE_ALL> {a = "é中😀"} pto.nope')
    editor = await Editor(client).start(text, encoding=encoding)
    (found,) = await editor.sees("unknown-op")
    assert (found.range.start.line, found.range.start.character) == (2, column)
    editor.apply(lsp.TextEdit(found.range, "pto.trap"))
    await editor.sees()


async def test_a_client_that_pulls_gets_both_tiers_and_no_push(client):
    await Editor(client).start(example("mistakes/widening"), PULLING)
    report = await client.text_document_diagnostic_async(lsp.DocumentDiagnosticParams(DOCUMENT))
    assert [found.code for found in report.items] == ["view-widening"]
    assert not client.diagnostics
    context = lsp.CodeActionContext([], only=["source.fixAll"])
    (action,) = await client.text_document_code_action_async(
        lsp.CodeActionParams(DOCUMENT, report.items[0].range, context)
    )
    assert action.kind == "source.fixAll.pto"


async def test_options_come_from_files_settings_and_the_user(client, tmp_path):
    folders = [tmp_path / "one", tmp_path / "two"]
    for folder in folders:
        folder.mkdir()
    (folders[0] / "pto-ls.toml").write_text('arch = "a5"')
    (folders[1] / "other.pto").write_text(example("mistakes/widening"))
    uri = (folders[0] / "a.pto").as_uri()
    progress = {"window": {"workDoneProgress": True}}
    editor = await Editor(client).start(kernel(""), progress, uri=uri, folders=folders)

    async def arch():
        return tuple((await editor.ask("pto/fileOptions", {"uri": uri})).arch)

    assert await arch() == ("a5", "pto-ls.toml")
    client.workspace_did_change_configuration(
        lsp.DidChangeConfigurationParams({"pto": {"arch": "a2"}})
    )
    await editor.ask("pto/fileOptions", {"uri": uri})
    assert await arch() == ("a2", "the editor's settings")
    await editor.ask("pto/setFileOption", {"uri": uri, "name": "arch", "value": "a3"})
    assert await arch() == ("a3", "your choice for this file")

    assert [
        s.name for s in await client.workspace_symbol_async(lsp.WorkspaceSymbolParams("el"))
    ] == ["kernel", "relu"]
    (checked,) = (await editor.ask("pto/checkWorkspace", {})).files
    assert [found.code for found in checked.diagnostics] == ["view-widening"]


async def test_the_editor_may_name_a_release_of_ptoas(client):
    text = kernel(
        "%x = pto.load_scalar %p[%i] : !pto.ptr<f32> -> f32", "%p: !pto.ptr<f32>, %i: index"
    )
    editor = await Editor(client).start(text)
    for version, codes in [("0.64", ["wrong-version"]), ("auto", [])]:
        client.workspace_did_change_configuration(
            lsp.DidChangeConfigurationParams({"pto": {"ptoasVersion": version}})
        )
        await editor.sees(*codes)


async def test_a_client_that_can_refresh_its_code_lenses_is_asked_to(client):
    asked = asyncio.Event()
    client.feature(lsp.WORKSPACE_CODE_LENS_REFRESH)(lambda params: asked.set())
    await Editor(client).start(
        example("add"), {"workspace": {"codeLens": {"refreshSupport": True}}}
    )
    await asyncio.wait_for(asked.wait(), 60)


async def test_an_edit_that_comes_after_the_close_is_ignored(client):
    editor = await Editor(client).start(kernel(""))
    client.text_document_did_close(lsp.DidCloseTextDocumentParams(DOCUMENT))
    editor.type(editor.at("return"), " ")
    await client.workspace_symbol_async(lsp.WorkspaceSymbolParams(""))
    assert client.messages == []


async def test_a_bad_request_is_answered_and_the_server_lives(client):
    editor = await Editor(client).start(kernel(""))
    for params in (
        {"position": 3},
        {"textDocument": {"uri": "file:///closed"}, "position": {"line": 0, "character": 0}},
    ):
        with pytest.raises(JsonRpcException):
            await editor.ask(lsp.TEXT_DOCUMENT_HOVER, params)
    assert await client.text_document_hover_async(lsp.HoverParams(DOCUMENT, editor.at("return")))


TYPED = """!t = !pto.tile_buf<vec, 8x8xf32>
func.func @f(%p: !pto.ptr<f32>, %n: index) attributes {pto.kernel} {
  %v = pto.make_tensor_view %p, shape = [%n], strides = [%n] : !pto.tensor_view<?xf32>
  scf.for %i = %n to %n step %n {
    %t = pto.alloc_tile : !t loc("m.py":1:2)
    pto.tabs ins(%t : !t) outs(%t : !t)
  }
  pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
  call @f(%p, %n) : (!pto.ptr<f32>, index) -> ()
  cf.br ^b
^b:
  return
}"""


async def test_every_feature_answers_after_every_key(client):
    editor = await Editor(client).start("")
    whole = ["documentSymbol", "documentLink", "foldingRange", "semanticTokens/full", "formatting"]
    here = [
        "hover",
        "completion",
        "signatureHelp",
        "definition",
        "references",
        "documentHighlight",
        "prepareRename",
        "rename",
        "prepareCallHierarchy",
        "selectionRange",
        "codeAction",
        "inlayHint",
        "rangeFormatting",
        "semanticTokens/range",
    ]

    async def ask(name, params):
        try:
            return await editor.ask(f"textDocument/{name}", params)
        except JsonRpcException as error:
            # An error in the text may hide a use, and then a rename is refused.
            assert (name, error.code) == ("rename", lsp.LSPErrorCodes.RequestFailed)

    answered = set()
    for key in TYPED:
        editor.type(lsp.Position(*editor.lines.position(len(editor.lines.text))), key)
        line, character = editor.lines.position(len(editor.lines.text))
        position = {"line": line, "character": character}
        params = {
            "textDocument": {"uri": URI},
            "position": position,
            "positions": [position],
            "range": {"start": {"line": line, "character": 0}, "end": position},
            "context": {
                "includeDeclaration": True,
                "diagnostics": [],
                "triggerKind": 2,
                "isRetrigger": False,
            },
            "options": {"tabSize": 2, "insertSpaces": True},
            "newName": "renamed",
        }
        results = await asyncio.gather(*(ask(name, params) for name in whole + here))
        answered |= {name for name, result in zip(whole + here, results, strict=True) if result}
    assert answered >= set(whole + here) - {"inlayHint", "formatting", "rangeFormatting"}
