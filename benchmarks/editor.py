"""The server over LSP, as an editor sees it: keystrokes, hover, completion, and memory."""

import json
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from timing import LONGEST_FUNCTION, MOST_FUNCTIONS, TYPICAL

_TRIALS, _PAUSE_SECONDS, _EDITS = 40, 0.12, 2000
_STATEMENT = "pto.barrier <PIPE_ALL> "


class Client:
    def __init__(self, path: Path) -> None:
        self.server = subprocess.Popen(["pto-ls"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.document, self.version = {"uri": path.as_uri()}, 0
        self.lines = path.read_text().split("\n")
        self.ask("initialize", capabilities={})
        opened = {**self.document, "languageId": "pto", "version": 0, "text": path.read_text()}
        self.send(method="textDocument/didOpen", params={"textDocument": opened})
        self.settle()
        uses = (re.match(r"\s*pto\.\w+ ins\(%\w+", line) for line in self.lines)
        self.operands = [(number, use.end()) for number, use in enumerate(uses) if use]

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def wait(self, is_wanted: Callable[[dict[str, Any]], object]) -> None:
        while True:
            size = int(self.server.stdout.readline().split(b":")[1])
            self.server.stdout.readline()
            message = json.loads(self.server.stdout.read(size))
            assert "error" not in message, message
            if is_wanted(message):
                return

    def ask(self, method: str, **params: Any) -> None:
        self.send(id=1, method=method, params={"textDocument": self.document, **params})
        self.wait(lambda message: message.get("id") == 1)

    def settle(self) -> None:
        """A request for code actions is answered once the pipeline's findings are in."""
        nowhere = _range(0, 0, 0)
        self.ask("textDocument/codeAction", range=nowhere, context={"diagnostics": []})

    def edit(self, line: int, start: int, end: int, text: str) -> None:
        self.version += 1
        change = {"range": _range(line, start, end), "text": text}
        document = {**self.document, "version": self.version}
        params = {"textDocument": document, "contentChanges": [change]}
        self.send(method="textDocument/didChange", params=params)
        self.wait(lambda message: message.get("params", {}).get("version") == self.version)

    def processor_seconds(self) -> float:
        """What the server's main thread has used. Other load on the machine hardly changes it."""
        return int(Path(f"/proc/{self.server.pid}/schedstat").read_text().split()[0]) / 1e9

    def megabytes(self) -> list[int]:
        """Resident memory of the server, and of its worker."""
        own = self.server.pid
        workers = Path(f"/proc/{own}/task/{own}/children").read_text().split()
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in (own, *workers))
        return [int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024 for status in statuses]


def _range(line: int, start: int, end: int) -> dict[str, Any]:
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def _milliseconds(action: Callable[..., None], *arguments: Any, **named: Any) -> float:
    began = time.perf_counter()
    action(*arguments, **named)
    return (time.perf_counter() - began) * 1000


def _summary(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.0f} ms"


def _responsiveness(client: Client) -> Iterator[tuple[str, str, str]]:
    keys, insertions, hovers, completions, late = [], [], [], [], []
    for line, column in random.Random(0).choices(client.operands, k=_TRIALS):
        at = {"line": line, "character": column}
        keys.append(_milliseconds(client.edit, line, column, column, "z"))
        after_sigil = {**at, "character": client.lines[line].index("%") + 1}
        completions.append(
            _milliseconds(client.ask, "textDocument/completion", position=after_sigil)
        )
        time.sleep(_PAUSE_SECONDS)
        keys.append(_milliseconds(client.edit, line, column, column + 1, ""))
        hovers.append(_milliseconds(client.ask, "textDocument/hover", position=at))
        time.sleep(_PAUSE_SECONDS)
    began = client.processor_seconds()
    for line, _ in random.Random(0).choices(client.operands, k=_TRIALS // 2):
        for end, text in ((0, _STATEMENT), (len(_STATEMENT), "")):
            insertions.append(_milliseconds(client.edit, line, 0, end, text))
            time.sleep(_PAUSE_SECONDS)
    per_insertion = (client.processor_seconds() - began) * 1000 / len(insertions)
    for line, column in client.operands[:5]:
        client.settle()
        late.append(
            _milliseconds(client.edit, line, column, column, " ") + _milliseconds(client.settle)
        )
    yield "keystroke to diagnostics", _summary(keys), "16 ms, p95 50 ms"
    yield "a statement added or deleted, to diagnostics", _summary(insertions), "16 ms, p95 50 ms"
    yield (
        "the same, the server's processor time with all that follows",
        f"{per_insertion:.0f} ms",
        "",
    )
    yield "hover", _summary(hovers), "p95 30 ms"
    yield "completion", _summary(completions), "p95 30 ms"
    yield "keystroke to the pipeline's findings", f"{statistics.median(late):.0f} ms", "300 ms"


def _memory(client: Client) -> tuple[str, str, str]:
    """Every other edit makes a statement that was never seen before."""
    sizes = []
    for number, (line, column) in enumerate(
        random.Random(1).choices(client.operands, k=_EDITS // 2), 1
    ):
        client.edit(line, column, column, f"_{number:04}")
        client.edit(line, column, column + 5, "")
        if number % 50 == 0:
            client.settle()
        if number * 2 in (_EDITS // 2, _EDITS):
            sizes.append(" + ".join(map(str, client.megabytes())))
    return "server + worker after 1,000 and 2,000 edits", f"{sizes[0]} MB, {sizes[1]} MB", "300 MB"


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    for name in (TYPICAL, LONGEST_FUNCTION, MOST_FUNCTIONS):
        client = Client(folder / name)
        try:
            for what, measured, target in (*_responsiveness(client), _memory(client)):
                yield f"{Path(name).name}: {what}", measured, target
        finally:
            client.server.terminate()
