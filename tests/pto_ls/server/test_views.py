"""The views into the compiler, as an editor asks for them."""

import asyncio

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.pto_ls.server.test_server import DOCUMENT, URI, Editor, client
from tests.support import example

__all__ = ["client"]
EVERYTHING = lsp.Range(lsp.Position(0, 0), lsp.Position(999, 0))


async def flag_hints(client):
    found = await client.text_document_inlay_hint_async(lsp.InlayHintParams(DOCUMENT, EVERYTHING))
    return [hint for hint in found if hint.tooltip]


async def test_only_functions_that_a_launch_can_start_are_kernels(client):
    editor = await Editor(client).start(
        "func.func private @declared()\n"
        "func.func private @helper() { return }\n"
        "func.func @on_tiles(%t: !pto.tile_buf<vec, 8x8xf32>) { return }\n"
        "func.func @kernel(%x: !pto.ptr<f32>, %n: index) { return }\n"
    )
    found = (await editor.ask("pto/kernels", {"uri": URI})).kernels
    assert [(kernel.name, kernel.line) for kernel in found] == [("kernel", 3)]


async def test_output_passes_and_memory_map(client):
    editor = await Editor(client).start(example("add"))
    view = await editor.ask("pto/compiled", {"uri": URI, "output": "cpp"})
    row = next(n for n, text in enumerate(view.text.split("\n")) if "TADD(" in text)
    assert view.sources[row] == [editor.at("pto.tadd").line] * 2
    assert (view.language, view.error, view.sources[0]) == ("cpp", None, None)
    assert "pto-insert-sync" in (await editor.ask("pto/passes", {"uri": URI})).passes

    (lens,) = await client.text_document_code_lens_async(lsp.CodeLensParams(DOCUMENT))
    assert lens.command.title.startswith("UB 32 of 248 KiB, 4 flags, 1 barrier; proved")
    uri, line = lens.command.arguments
    assert (lens.command.command, line) == ("pto.showMemoryMap", editor.at("func.func").line)
    assert "%right" in (await editor.ask("pto/memoryMap", {"uri": uri, "line": line})).svg
    outside = await editor.ask("pto/memoryMap", {"uri": uri, "line": 0})
    assert (outside.svg, outside.error) == (None, "line 1 is in no function")
    with pytest.raises(JsonRpcException, match="`line` must be given"):
        await editor.ask("pto/memoryMap", {"uri": uri})

    editor.type(editor.at("%right :"), "%")
    view = await editor.ask("pto/compiled", {"uri": URI, "output": "cpp"})
    assert view.text is None and view.error.startswith("line 23: ")


async def test_flags_appear_on_refresh_and_can_be_written(client):
    refreshed = asyncio.Event()
    client.feature(lsp.WORKSPACE_INLAY_HINT_REFRESH)(lambda params: refreshed.set())
    can_refresh = {"workspace": {"inlayHint": {"refreshSupport": True}}}
    editor = await Editor(client).start(example("add"), can_refresh)
    async with asyncio.timeout(60):
        while not (hints := await flag_hints(client)):
            await refreshed.wait()
            refreshed.clear()
    (wait,) = (hint for hint in hints if hint.position == editor.at("pto.tadd"))
    assert wait.label == "wait MTE2→V #0"
    assert "`pto.tload` (line 23, MTE2) writes `%right`" in wait.tooltip.value

    hover = lsp.HoverParams(DOCUMENT, editor.at("%right", 1))
    assert "16384 to 32767" in (await client.text_document_hover_async(hover)).contents.value

    place = lsp.Range(wait.position, wait.position)
    (action,) = await client.text_document_code_action_async(
        lsp.CodeActionParams(DOCUMENT, place, lsp.CodeActionContext([], ["refactor.rewrite"]))
    )
    editor.apply(*action.edit.changes[URI])
    assert editor.lines.text.count("_flag[") == 8
    (lens,) = await client.text_document_code_lens_async(lsp.CodeLensParams(DOCUMENT))
    assert "4 flags, 1 barrier; proved" in lens.command.title
    assert await flag_hints(client) == []


async def test_a_map_follows_its_function_and_the_options_follow_the_line(client):
    editor = await Editor(client).start(f"{example('softmax')}// -----\n{example('add')}")
    line = editor.at("func.func @add").line
    found = await editor.ask("pto/memoryMap", {"uri": URI, "line": 0, "function": "add"})
    assert (found.function, found.line, "%right" in found.svg) == ("add", line, True)
    gone = await editor.ask("pto/memoryMap", {"uri": URI, "line": line, "function": "gone"})
    assert (gone.svg, gone.error) == (None, "the file has no `@gone`")
    for place, level in (({}, "level3"), ({"line": line}, "level2")):
        assert (await editor.ask("pto/fileOptions", {"uri": URI, **place})).level.value == level
