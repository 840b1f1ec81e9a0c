"""The kernel that a `launch` request describes, and what is printed about its run."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit
from urllib.request import url2pathname

from compiler.diagnostics import CompileError, Diagnostic
from compiler.simulator.machine import Settings
from pto_ls import files
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.workspace.records import findings_of
from pto_ls.api.debugging import debug_launch
from pto_ls.cli import launching
from pto_ls.cli.dap.wire import Arguments, RequestError
from pto_ls.cli.formats.text import inert, render
from pto_ls.flags import UsageError

_MOST_ERRORS = 3  # in the message of a refused launch; the console has them all


class _Words(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"in `args`: {message}")


def _options(given: Arguments) -> Namespace:
    words = given.get("args", list, [])
    if any(type(word) not in (str, int, float) for word in words):
        raise RequestError("`args` must hold strings and numbers")
    parser = _Words(add_help=False, allow_abbrev=False)
    launching.add_launch_arguments(parser)
    parser.set_defaults(kernel=given.get("kernel", str))
    return parser.parse_intermixed_args(list(map(str, words)))


class Debuggee:
    def __init__(self, given: Arguments, write: Callable[[str, str], None]) -> None:
        """`write` takes a text and its category of output."""
        self._write, self._text = write, ""
        self.is_debugged = not given.get("noDebug", bool)
        self.stops_on_entry = self.is_debugged and given.get("stopOnEntry", bool, False)
        program, options = given.need("program", str), _options(given)
        folder = given.get("cwd", str, os.curdir)
        if not os.path.isdir(folder):
            raise RequestError(f"`cwd` is {folder}, which is no folder")
        os.chdir(folder)  # the arguments name their files as a command line does
        if not os.path.isfile(program):
            raise RequestError(f"`program` is {program}, which is no file")
        self.path = Path(program).absolute()
        self._name = str(self.path).removeprefix(os.path.join(os.getcwd(), ""))
        try:
            self._read()
            self._launch(options)
        except UsageError as error:
            raise RequestError(str(error)) from None
        except ModuleNotFoundError as missing:  # the extension cannot carry every package
            raise RequestError(f"this launch needs `pip install {missing.name}`") from None
        except CompileError as error:
            raise self._refusal(error) from None

    def _read(self) -> None:
        source = files.read(str(self.path))
        if source.is_bytecode and self.is_debugged:
            raise RequestError(f"{self._name} is bytecode; debug the text that `pto-ls opt` prints")
        self._text, self.lines = source.text, Lines(source.text, "utf-16")

    def _launch(self, options: Namespace) -> None:
        program = launching.program_from(str(self.path), self._text, options)
        kernel, self._arguments = launching.kernel_and_arguments(program, options)
        settings = Settings(
            self._arguments.blocks,
            options.step_limit,
            output=lambda text: self._write(text, "stdout"),
            backend=options.pto_backend,
        )
        self.session = debug_launch(program, kernel, self._arguments, settings, options.races)
        if not self.is_debugged:
            self.session.stops_at.clear()
        command = launching.command_line(["run", self._name], self._arguments, options)
        self._write(inert(command) + "\n", "console")

    def is_source(self, place: str, is_uri: bool) -> bool:
        try:
            return self.path.samefile(url2pathname(urlsplit(place).path) if is_uri else place)
        except (OSError, ValueError):
            return False

    def report(self) -> int:
        """Prints how the run ended, and gives the exit status that `pto-ls run` would."""
        try:
            findings = self.session.result()
        except CompileError as error:
            self._show(error.diagnostics)
            return 1
        self._show(findings)
        for result in findings.results:
            self._write(f"returned {result}\n", "stdout")
        for name in findings.written:
            self._write(launching.shown(name, self._arguments.tensors[name]) + "\n", "stdout")
        self._write(launching.summary(findings) + "\n", "console")
        return 0

    def _show(self, diagnostics: Iterable[Diagnostic]) -> None:
        for finding in findings_of(self._name, self._text, diagnostics):
            self._write(render(finding, colour=False), "stderr")

    def _refusal(self, error: CompileError) -> RequestError:
        self._show(error.diagnostics)
        found = findings_of(self._name, self._text, error.diagnostics[:_MOST_ERRORS])
        return RequestError("\n".join(render(each, colour=False).split("\n")[0] for each in found))
