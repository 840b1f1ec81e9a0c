"""The comparison with an earlier version, as an editor asks for it."""

from tests.pto_ls.server.test_server import URI, Editor, client
from tests.support import example

__all__ = ["client"]


async def test_the_result_lands_on_the_diverging_line(client):
    saved = example("add")
    editor = await Editor(client).start(saved.replace("pto.tadd", "pto.tmul"))

    async def compare(text):
        params = {"uri": URI, "line": 0, "text": text, "name": "the saved version"}
        return await editor.ask("pto/compare", params)

    found = await compare(saved)
    assert not found.same and found.range.start.line == editor.at("pto.tmul").line
    assert "of the saved version: `pto.tadd`" in found.message
    found = await compare(saved.replace("pto.tadd", "pto.tmul").replace("%left", "%first"))
    assert found.same and found.range is None
    assert (await compare("nonsense")).message.startswith("The saved version has an error")
