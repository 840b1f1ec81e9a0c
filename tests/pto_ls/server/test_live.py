"""The whole workspace: the editor's list of problems equals `--check`, whatever happens."""

import asyncio
import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from pto_ls.server.open_file import path_of
from tests.pto_ls.cli.samples import BROKEN, FIXABLE, ONLY_A5, save
from tests.pto_ls.server.test_server import Editor, client
from tests.support import kernel

__all__ = ["client"]

WATCHING = {
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}, "configuration": True},
    "window": {"workDoneProgress": True},
}
CALLER = "func.func private @scale(i32)\n" + kernel("call @scale(%n) : (i32) -> ()", "%n: i32")
TEXTS = [
    kernel(""),
    BROKEN,
    FIXABLE,
    ONLY_A5,
    CALLER,
    *(f"func.func @scale(%x: {type}) {{\n  return\n}}\n" for type in ("i32", "f32")),
    *(kernel(f'%a = arith.negf %n : i32 loc("model.py":{n}:5)', "%n: i32") for n in (2, 3)),
    kernel('pto.barrier <PIPE_ALL> {a = "😀"} pto.nope'),
]
RULES = {
    "pto-ls.toml": [
        'arch = "a5"',
        'arch = "a9"',
        "arch",
        'exclude = ["a.pto"]',
        'ignore = ["view"]',
    ],
    ".gitignore": ["b.pto", "one/"],
    "model.py": ["\n    x = -n\n    y = -n\n"],
}
FOLDERS = [".", "one", "one/inner", "two 中"]


class Workspace(Editor):
    """An editor with a folder. It tells of a folder that comes or goes as VS Code does: once."""

    def __init__(self, client, root):
        super().__init__(client)
        self.root, self.tabs = root, {}
        root.mkdir(exist_ok=True)
        client.feature(lsp.CLIENT_REGISTER_CAPABILITY)(lambda params: None)

    async def begin(self, capabilities=WATCHING):
        await self.initialize(capabilities, folders=[self.root])
        await self.ask("pto/checkWorkspace", {})
        return self

    def tell(self, *paths):
        kinds = {True: lsp.FileChangeType.Created, False: lsp.FileChangeType.Deleted}
        events = [lsp.FileEvent(path.as_uri(), kinds[path.exists()]) for path in paths]
        self.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams(events))

    def spelt(self, path):
        """Some tabs have a URI that the server would spell otherwise."""
        return path.as_uri().replace("/a.pto", "/%61.pto")

    def open(self, path):
        self.tabs[path] = path.read_text()
        item = lsp.TextDocumentItem(self.spelt(path), "pto", 0, self.tabs[path])
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        return lsp.TextDocumentIdentifier(item.uri)

    def replace(self, path, text):
        self.tabs[path], self.version = text, self.version + 1
        document = lsp.VersionedTextDocumentIdentifier(self.version, self.spelt(path))
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def close(self, path):
        del self.tabs[path]
        document = lsp.TextDocumentIdentifier(self.spelt(path))
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(document))

    def name(self, uri):
        return path_of(uri).relative_to(self.root).as_posix()

    def problems(self):
        return sorted(
            (self.name(uri), d.range.start.line + 1, d.range.start.character + 1, d.code, d.message)
            for uri, diagnostics in self.client.diagnostics.items()
            for d in diagnostics
            if d.code != "unused-value"
        )

    async def shows(self, expected, why=None):
        with suppress(TimeoutError):
            async with asyncio.timeout(50):  # the server would look by itself after a minute
                while self.problems() != expected:
                    await asyncio.sleep(0.01)
        assert self.problems() == expected, why


def checked(pto_ls, workspace, copy):
    """What `--check` says of the folder and the open files, as if these were saved."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(workspace.root, copy)
    tabs = {copy / path.relative_to(workspace.root): text for path, text in workspace.tabs.items()}
    save(tabs)
    listed, in_python = [], set()
    for found in json.loads(pto_ls("--check", "--format=json", "-j1", copy, *tabs).out):
        name = Path(found["path"]).absolute().relative_to(copy).as_posix()
        column = found["column"] + found["source_line"][: found["column"] - 1].count("😀")
        listed.append((name, found["line"], column, found["code"], found["message"]))
        if (origin := found["origin"]) and origin["path"]:
            name = Path(origin["path"]).relative_to(copy).as_posix()
            message = found["message"].partition(" (from ")[0]
            in_python.add((name, origin["line"], origin["column"], found["code"], message))
    return sorted([*listed, *in_python])


def random_event(workspace, rng):
    """Does something that a user or a generator might, and says what."""
    root, tabs = workspace.root, sorted(workspace.tabs)
    files = sorted(path for path in root.rglob("*") if path.is_file())
    folders = sorted(path for path in root.rglob("*") if path.is_dir())
    kernels = [path for path in files if path.suffix == ".pto"]
    closed = [path for path in kernels if path not in tabs]
    new_kernel = root / rng.choice(FOLDERS) / rng.choice(["a.pto", "b.pto", "c.pto"])
    new_folder = root / rng.choice(FOLDERS[1:])
    rule = root / rng.choice(FOLDERS[:2]) / rng.choice([*RULES, "pto-ls.toml"])

    def write(path, text=None):
        save({path: text or rng.choice(RULES.get(path.name, TEXTS))})
        workspace.tell(path)

    def delete(path):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        workspace.tell(path)

    def move(path):
        target = new_folder if path.is_dir() else new_kernel
        if not (target.is_dir() or target.is_relative_to(path)):
            target.parent.mkdir(parents=True, exist_ok=True)
            workspace.tell(path, path.replace(target))

    def touch(path):
        path.touch()
        workspace.tell(path)

    def edit(path):
        workspace.replace(path, rng.choice(TEXTS))

    def save_tab(path):
        write(path, workspace.tabs[path])

    events = [
        *[(write, [new_kernel])] * 5,
        *[(write, [rule]), (workspace.open, closed), (edit, tabs), (workspace.close, tabs)] * 2,
        (delete, files),
        (delete, folders),
        (move, kernels),
        (move, folders),
        (touch, kernels),
        (save_tab, tabs),
    ]
    action, paths = rng.choice([event for event in events if event[1]])
    action(path := rng.choice(paths))
    return f"{action.__name__} {path.relative_to(root)}"


@pytest.mark.parametrize("seed", [1, 2])
async def test_the_problems_equal_the_check_after_every_event(client, pto_ls, tmp_path, seed):
    root, rng, history, codes = tmp_path / "my 100%25", random.Random(seed), [], set()
    save({root / "model.py": "", root / "c.pto": CALLER, root / "one/b.pto": TEXTS[6]})
    workspace = await Workspace(client, root).begin()
    for _ in range(70):
        history += [random_event(workspace, rng) for _ in range(rng.choice([1, 1, 3]))]
        expected = checked(pto_ls, workspace, tmp_path / "copy")
        await workspace.shows(expected, history)
        await workspace.ask("pto/checkWorkspace", {})
        assert workspace.problems() == expected, history  # it was no passing state
        codes |= {"python" if name.endswith(".py") else code for name, _, _, code, _ in expected}
    assert codes >= {"python", "signature-mismatch", "invalid-configuration", "view-widening"}


async def test_a_folder_that_is_generated_again_and_again_settles(client, pto_ls, tmp_path):
    workspace = await Workspace(client, tmp_path / "root").begin()
    out = workspace.root / "out"
    for shift in range(3):
        shutil.rmtree(out, ignore_errors=True)
        workspace.tell(out)
        for number in range(500 - shift):
            save({out / f"{number}.pto": BROKEN if number % 7 == shift else kernel("")})
            if number % 100 == 0:
                workspace.tell(out / f"{number}.pto")
                await asyncio.sleep(0.03)
        workspace.tell(out)
    expected = checked(pto_ls, workspace, tmp_path / "copy")
    assert len(expected) == 71
    await workspace.shows(expected)
    assert len((await workspace.ask("pto/checkWorkspace", {})).files) == 498
    assert workspace.problems() == expected
    bars = client.progress_reports.values()
    assert {(reports[0].kind, reports[-1].kind) for reports in bars} == {("begin", "end")}


async def test_the_cache_is_shared_and_a_client_need_not_watch(
    client, cache, pto_ls, tmp_path, monkeypatch
):
    monkeypatch.setenv("PTO_LS_CACHE", str(cache))
    save({"a.pto": BROKEN})
    pto_ls("--check")
    (entry,) = cache.iterdir()
    entry.write_text(entry.read_text().replace("unknown op", "remembered"))
    workspace = await Workspace(client, tmp_path).begin({})
    ((*_, message),) = workspace.problems()
    assert message.startswith("remembered")
    save({"a.pto": kernel("")})
    await workspace.shows([])


async def test_closed_files_follow_their_folder_s_settings(client, tmp_path):
    root = tmp_path / "my 中"
    save({root / "a.pto": ONLY_A5})
    workspace = await Workspace(client, root).begin()
    assert workspace.problems()
    client.set_configuration({"arch": "a5"}, section="pto", scope_uri=root.as_uri())
    client.workspace_did_change_configuration(lsp.DidChangeConfigurationParams(None))
    await workspace.shows([])


async def test_the_findings_of_a_folder_come_and_go_with_it(client, tmp_path):
    save({tmp_path / "one/a.pto": BROKEN})
    workspace = await Workspace(client, tmp_path).begin()
    found, folder = workspace.problems(), lsp.WorkspaceFolder(tmp_path.as_uri(), "")
    assert found
    for added, removed, expected in ([], [folder], []), ([folder], [], found):
        event = lsp.WorkspaceFoldersChangeEvent(added, removed)
        client.workspace_did_change_workspace_folders(lsp.DidChangeWorkspaceFoldersParams(event))
        await workspace.shows(expected)


async def test_a_declared_function_leads_to_other_files(client, tmp_path):
    save({tmp_path / name: CALLER for name in ("new/a.pto", "new/b.pto", "old/b.pto")})
    save({tmp_path / name: TEXTS[5] for name in ("new/lib/c.pto", "old/lib/c.pto")})
    workspace = await Workspace(client, tmp_path).begin()

    def places(locations):
        return sorted((workspace.name(each.uri), each.range.start.line) for each in locations)

    caller, call = workspace.open(tmp_path / "new/a.pto"), lsp.Position(2, 9)
    found = await client.text_document_definition_async(lsp.DefinitionParams(caller, call))
    assert places(found) == [("new/lib/c.pto", 0)]

    callee, name = workspace.open(tmp_path / "new/lib/c.pto"), lsp.Position(0, 12)
    calls = [("new/a.pto", 2), ("new/b.pto", 2)]
    heads = [("new/a.pto", 0), ("new/b.pto", 0), ("new/lib/c.pto", 0)]
    for document, position, with_heads in (caller, call, True), (callee, name, False):
        asked = lsp.ReferenceParams(lsp.ReferenceContext(with_heads), document, position)
        found = await client.text_document_references_async(asked)
        assert places(found) == sorted(calls + heads * with_heads)


async def test_a_python_line_leads_to_its_statements(client, tmp_path):
    body = """
        pto.barrier <PIPE_ALL> loc("src/模型.py":7:1)
        pto.barrier <PIPE_ALL> loc("src/模型.py":17:1)
        pto.barrier <PIPE_ALL> loc(#here)
        pto.barrier <PIPE_ALL> loc("other/模型.py":7:1)
    """
    text = kernel(body) + '#here = loc("src/\\E6\\A8\\A1型.py":7:9)\n'
    save({tmp_path / name: text for name in ("out/a.pto", "out/b.pto")})
    save({tmp_path / "src/模型.py": "", tmp_path / "other/模型.py": ""})
    workspace = await Workspace(client, tmp_path).begin()
    workspace.open(tmp_path / "out/a.pto")
    workspace.replace(tmp_path / "out/a.pto", "\n" + text)
    asked = {"uri": (tmp_path / "src/模型.py").as_uri(), "line": 6}
    found = (await workspace.ask("pto/generatedStatements", asked)).locations
    assert [(workspace.name(each.uri), each.range.start.line) for each in found] == [
        ("out/a.pto", 2),
        ("out/a.pto", 4),
        ("out/b.pto", 1),
        ("out/b.pto", 3),
    ]
