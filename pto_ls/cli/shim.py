"""`pto-ls shim DIR`: a `ptoas` for build systems that call it by that name, such as PyPTO."""

import os
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

import pto_ls
from compiler.versions import NEWEST
from pto_ls import files
from pto_ls.cli.resident.protocol import python_command
from pto_ls.flags import PTOAS_VERSION, UsageError, check_version

_MARK = "Written by `pto-ls shim`."


class Launcher(NamedTuple):
    name: str
    script: str
    advice: str  # the command that points PyPTO at it


def main(words: list[str]) -> int:
    parser = ArgumentParser("pto-ls shim", description="Write a `ptoas` launcher into a folder.")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("folder", nargs="?", type=Path, help="what PTOAS_ROOT will name")
    task.add_argument(
        "--stop", action="store_true", help="end the resident processes that launchers started"
    )
    parser.add_argument(
        f"--{PTOAS_VERSION}",
        metavar="X.Y",
        help=f"the release that it says it is, and whose rules it has; without this it says "
        f"{NEWEST}, and accepts what any release does",
    )
    own = parser.parse_args(words)
    if own.stop:
        print(f"Stopped {_stop_servers()} of pto-ls's resident processes.")
        return 0
    flags = []
    if own.ptoas_version is not None:
        check_version(f"--{PTOAS_VERSION}", own.ptoas_version)
        flags.append(f"--{PTOAS_VERSION}={own.ptoas_version}")
    folder: Path = own.folder
    launcher = launcher_for(sys.platform, str(folder.resolve()), flags)
    path = folder / launcher.name
    try:
        if path.exists() and _MARK.encode() not in files.read_bytes(str(path))[:100]:
            raise UsageError(f"{path} exists and is not ours; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        files.write_text(str(path), launcher.script)
        if not os.access(path, os.X_OK):
            path.chmod(0o755)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    # The advice is for a shell, which needs the very bytes of the name.
    files.write_text(files.STANDARD_STREAM, f"Wrote {path}. To use it:\n  {launcher.advice}\n")
    return 0


def launcher_for(platform: str, folder: str, flags: list[str]) -> Launcher:
    """Only Linux has a resident process; elsewhere each call runs cold."""
    root = str(Path(pto_ls.__path__[0]).parent)
    command = [*python_command(root, "main"), "compile", *flags]
    if platform == "win32":
        return Launcher("ptoas.cmd", _batch_file(command), f'set "PTOAS_ROOT={folder}"')
    if platform == "linux":
        command = [*python_command(root, "resident.client", "-I", "-S"), *flags]
    script = f'#!/bin/sh\n# {_MARK}\nexec {shlex.join(command)} "$@"\n'
    return Launcher("ptoas", script, f"export PTOAS_ROOT={shlex.quote(folder)}")


def _batch_file(command: list[str]) -> str:
    """Within quotes only `%` is special to cmd, and no path can hold a quote."""

    def quoted(word: str) -> str:
        # A backslash before the closing quote would escape it.
        return '"' + word.replace("%", "%%") + "\\" * word.endswith("\\") + '"'

    lines = ["@echo off", f"rem {_MARK}", "setlocal DisableDelayedExpansion"]
    call = f"{' '.join(map(quoted, command))} %*"
    if call.isascii():
        lines += [call, "exit /b %errorlevel%"]
    else:  # cmd reads each line in the console's code page
        lines += [
            'for /f "tokens=2 delims=:." %%p in (\'chcp\') do set "page=%%p"',
            "chcp 65001 >nul <nul",
            call,
            'set "status=%errorlevel%"',
            "chcp %page% >nul <nul",
            "exit /b %status%",
        ]
    return "".join(f"{line}\r\n" for line in lines)


def _stop_servers() -> int:
    if sys.platform != "linux":
        return 0
    from pto_ls.cli.resident.control import stop_all

    try:
        return stop_all()
    except OSError as error:
        raise UsageError(f"cannot reach the resident processes: {error}") from None
