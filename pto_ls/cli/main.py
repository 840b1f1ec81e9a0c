"""The console script. It loads only the command that is asked for."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

from compiler.wording import closest, did_you_mean
from pto_ls.flags import UsageError
from pto_ls.process import collect_garbage_rarely
from pto_ls.version import VERSION

# Each has a module of its name here, with a function `main(arguments)`.
_COMMANDS = {
    "compile": "compile a kernel to C++, VPTO or LLVM IR, with the flags of ptoas",
    "run": "run a kernel in the simulator",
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


def main() -> int:
    collect_garbage_rarely()
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)  # a last collection would only delay the exit
    if isinstance(sys.stdout, io.TextIOWrapper):  # a message may quote what a console cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(sys.argv[1:])
    except UsageError as error:
        print(f"pto-ls: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as with `| head`; keep the interpreter from failing again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        from pto_ls.analysis.checks.checking import internal_error

        if os.environ.get("PTO_LS_TRACEBACK"):
            raise
        print(f"pto-ls: error: {internal_error(error).message} [internal-error]", file=sys.stderr)
        return 1


def _dispatch(words: list[str]) -> int:
    if words and words[0] in _COMMANDS:
        return _run(words[0], words[1:])
    if "--check" in words or words[:1] == ["check"]:
        words.remove("--check" if "--check" in words else "check")
        return _run("check", words)
    if all(word == "--stdio" or word.startswith("--clientProcessId") for word in words):
        from pto_ls.server.main import serve

        return serve()
    if words[0] in ("-h", "--help", "help", "--version"):
        print(f"pto-ls {VERSION}" if words[0] == "--version" else _USAGE)
        return 0
    guess = closest(words[0], [*_COMMANDS, "--check", "--version"])
    guess = f"pto-ls --check {words[0]}" if os.path.exists(words[0]) else guess
    raise UsageError(f"unknown command `{words[0]}`{did_you_mean(guess)}\n\n{_USAGE}")


def _run(command: str, arguments: list[str]) -> int:
    status: int = import_module(f"pto_ls.cli.{command}").main(arguments)
    return status
