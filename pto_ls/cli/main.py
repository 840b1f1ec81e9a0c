"""The console script. It loads only the command that is asked for."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from itertools import takewhile

from compiler.wording import closest, did_you_mean
from pto_ls.process import collect_garbage_rarely, unwinding_on_sigterm
from pto_ls.version import VERSION

# Each has a module of its name here, with a function `main(arguments)`.
_COMMANDS = {
    "compile": "compile a kernel to C++, VPTO or LLVM IR, with the flags of ptoas",
    "run": "run a kernel in the simulator",
    "dap": "debug a kernel, for an editor that speaks the Debug Adapter Protocol",
    "profile": "estimate where a kernel's cycles go, or how two versions differ in that",
    "diff": "run two versions of a kernel, and name the first statement that differs",
    "show": "show the output beside the source, a memory map, totals, or the inserted flags",
    "fmt": "format files",
    "explain": "explain a diagnostic code",
    "opt": "run named passes, and print the IR",
    "encode": "write a kernel as PTO-BC bytecode",
    "shim": "write a `ptoas` launcher, for PyPTO",
}
_USAGE = "\n".join(
    [
        "usage: pto-ls [--stdio]           the language server",
        "       pto-ls --check [PATH...]   check files and folders",
        "       pto-ls COMMAND ...\n\ncommands:",
        *(f"  {name:10}{about}" for name, about in _COMMANDS.items()),
        "\n`pto-ls COMMAND --help` and `pto-ls --check --help` list their options.",
    ]
)
_WRITE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


def main() -> int:
    collect_garbage_rarely()
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)  # a last collection would only delay the exit
    return run_guarded(lambda: _dispatch(sys.argv[1:]))


def run_guarded(command: Callable[[], int]) -> int:
    """Runs a command, and turns whatever goes wrong into a message and an exit status."""
    _prepare_streams()
    try:
        try:
            return command()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as with `| head`
        return 141
    except Exception as error:
        from pto_ls.flags import UsageError

        if isinstance(error, UsageError):
            return _fail(str(error), _usage_status())
        if isinstance(error, OSError) and error.errno in _WRITE_FAILURES and not error.filename:
            return _fail(f"cannot write the output: {error.strerror}", _usage_status())
        if os.environ.get("PTO_LS_TRACEBACK"):
            raise
        from pto_ls.analysis.checks.checking import internal_error

        return _fail(f"{internal_error(error).message} [internal-error]", 1)
    finally:
        _drop_unwritten_output()


def _prepare_streams() -> None:
    """Python has None for a stream that the caller closed; it becomes an empty one."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # a message may quote what a console cannot show
        sys.stdout.reconfigure(errors="backslashreplace")


def _usage_status() -> int:
    """ptoas, and so `compile`, exits with 1 whatever went wrong."""
    return 1 if sys.argv[1:2] == ["compile"] else 2


def _fail(message: str, status: int) -> int:
    from pto_ls.files import legible

    with suppress(OSError):  # standard error may be on the same full disk
        print(f"pto-ls: error: {legible(message)}", file=sys.stderr)
    return status


def _drop_unwritten_output() -> None:
    """The interpreter would try again at exit, print a traceback and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _dispatch(words: list[str]) -> int:
    if words and words[0] in _COMMANDS:
        return _run(words[0], words[1:])
    if "--check" in takewhile(lambda word: word != "--", words):
        words.remove("--check")
        return _run("check", words)
    if words[:1] == ["check"]:
        return _run("check", words[1:])
    if all(word == "--stdio" or word.startswith("--clientProcessId") for word in words):
        from pto_ls.server.main import serve

        return serve()
    if words[0] in ("-h", "--help", "help", "--version"):
        print(f"pto-ls {VERSION}" if words[0] == "--version" else _USAGE)
        return 0
    guess = closest(words[0], [*_COMMANDS, "--check", "--version"])
    guess = f"pto-ls --check {words[0]}" if os.path.exists(words[0]) else guess
    return _fail(f"unknown command `{words[0]}`{did_you_mean(guess)}\n\n{_USAGE}", _usage_status())


def _run(command: str, arguments: list[str]) -> int:
    with unwinding_on_sigterm():
        status: int = import_module(f"pto_ls.cli.{command}").main(arguments)
    return status
