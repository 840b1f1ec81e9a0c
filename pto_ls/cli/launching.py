"""What the commands that launch a kernel share: their arguments, and the way to a launch."""

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import prod
from pathlib import Path

from tqdm import tqdm

from compiler.diagnostics import CompileError
from compiler.rounding import ceil_div
from compiler.simulator.machine import STEP_LIMIT, Settings
from compiler.simulator.numerics.elements import dtype_of
from compiler.simulator.tensors import Tensor
from compiler.targets import ARCH_NAMES
from compiler.wording import counted, one_of
from pto_ls import flags
from pto_ls.analysis.checks.reading import read
from pto_ls.api.arguments import Arguments, choose_arguments
from pto_ls.api.findings import Findings
from pto_ls.api.program import Kernel, Program
from pto_ls.cli.formats.text import inert, inert_lines
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import FLAGS, PTOAS_VERSION, check_version

_ORDERINGS = ("enable-insert-sync", "enable-inject-barrier-all-sync")
_MOST_PRINTED = 1 << 20  # elements, of which NumPy shows the corners
ARGUMENTS_HELP = """\
An ARG is for the next parameter, or for any as NAME=ARG. Those that are left out are chosen.
  x.npy, x.bin             a NumPy array, or raw bytes
  w.npz:w1                 an entry of a .npz, .safetensors or torch .pt file
  zeros, ones, random      with the size that the kernel needs, or as in zeros:16x64
  random:16x64:0..7        random numbers in a range; arange:16:0..3 counts, full:16:3 repeats
  42, 0.5                  a number; pass one like -1e-5 by name, or after `--`"""


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def tolerance(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ArgumentTypeError(f"`{text}` is not a number of 0 or more")


def add_launch_arguments(parser: ArgumentParser) -> None:
    """Adds `ARG...` and the options that describe a launch. Add the files before this."""
    add = parser.add_argument
    add("arguments", metavar="ARG", nargs="*")
    add(
        "--pto-backend",
        choices=("emitc", "vpto"),
        help="the back end to follow where the two compute different results",
    )
    add(
        "--kernel",
        metavar="NAME",
        help="the function to run; `a+b` runs a cube and a vector function together",
    )
    add("--blocks", type=_positive, metavar="N", help="blocks to launch (chosen, or else 1)")
    add("--seed", type=int, default=0, metavar="N", help="of the random data (default 0)")
    add(
        "--pto-arch",
        type=str.lower,
        choices=list(ARCH_NAMES),
        help="the chip, if the file does not name it",
    )
    add(
        "--step-limit",
        type=_positive,
        default=STEP_LIMIT,
        metavar="N",
        help=f"stop after so many ops (default {STEP_LIMIT:,})",
    )
    add(
        "--races",
        action=BooleanOptionalAction,
        help="report where pipes are left unordered (the default if the kernel has flags or locks)",
    )
    ordering = parser.add_mutually_exclusive_group()
    for name in _ORDERINGS:
        flag = FLAGS[name]
        about = f"first place the tiles and {flag.about}, as `compile` does"
        ordering.add_argument(
            f"--{name}", dest="sync", action="store_const", const=flag.value, help=about
        )
    add(f"--{PTOAS_VERSION}", metavar="X.Y", help=FLAGS[PTOAS_VERSION].about)


def program_from(path: str, text: str, options: Namespace) -> Program:
    """Reads a file's text as the options and its configuration say. Raises `CompileError`."""
    stated: flags.Settings = {"arch": ARCH_NAMES[options.pto_arch].name} if options.pto_arch else {}
    if options.ptoas_version is not None:
        check_version(f"--{PTOAS_VERSION}", options.ptoas_version)
        stated[PTOAS_VERSION] = options.ptoas_version
    configured = Configurations().layers_for(Path(path))
    document = read(text, [Layer("the command line", stated), *configured]).document
    if document.obstacles:
        raise CompileError(document.obstacles)
    return Program(document, path=None if path == "-" else Path(path))


def kernel_and_arguments(program: Program, options: Namespace) -> tuple[Kernel, Arguments]:
    """The kernel that the options name, compiled if they say so, and all its arguments."""
    kernel = program.kernel(options.kernel)
    arguments = choose_arguments(
        kernel, options.arguments, seed=options.seed, blocks=options.blocks
    )
    if options.sync:
        kernel = program.synchronised(kernel, options.sync, options.pto_backend)
    return kernel, arguments


def command_line(start: list[str], arguments: Arguments, options: Namespace) -> str:
    """The command that repeats a launch. `start` is the subcommand and its files."""
    stated = {
        "kernel": options.kernel,
        "pto-arch": options.pto_arch,
        "pto-backend": options.pto_backend,
        PTOAS_VERSION: options.ptoas_version,
    }
    words = [f"--{name}={value}" for name, value in stated.items() if value]
    words += [f"--{name}" for name in _ORDERINGS if FLAGS[name].value == options.sync]
    return shlex.join(["pto-ls", *start, *arguments.words, *words])


def announce(start: list[str], arguments: Arguments, options: Namespace) -> None:
    """Shows what was chosen, if anything was."""
    if arguments.is_chosen:
        print(inert(command_line(start, arguments, options)), file=sys.stderr)


@contextmanager
def launch_settings(arguments: Arguments, options: Namespace) -> Iterator[Settings]:
    """Settings that show a long run's progress on a terminal. JSON keeps standard output."""
    stream = sys.stderr if getattr(options, "format", None) == "json" else sys.stdout
    with tqdm(
        desc="simulating", unit=" ops", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        yield Settings(
            arguments.blocks,
            options.step_limit,
            output=lambda text: bar.write(inert_lines(text), stream, end=""),
            progress=lambda steps: bar.update(steps - bar.n),
            backend=options.pto_backend,
        )


def shown(name: str, tensor: Tensor) -> str:
    """All of a tensor; of a large one, rows from the first that was written."""
    if prod(tensor.shape) <= _MOST_PRINTED:
        return f"{name} =\n{tensor.numbers()}"
    row = tensor.shape[1:] if prod(tensor.shape[1:]) <= _MOST_PRINTED else ()
    length = prod(row)
    size = length * dtype_of(tensor.element).itemsize
    first = tensor.stored.start // size
    end = min(ceil_div(tensor.stored.stop, size), first + _MOST_PRINTED // length)
    numbers = tensor.numbers(range(first * length, end * length))
    name += "" if len(row) + 1 == len(tensor.shape) else ".flat"
    rows = numbers.reshape(end - first, *row[:-1], -1) if row else numbers
    return f"{name}[{first}:{end}] =\n{rows}"


def summary(findings: Findings) -> str:
    written = one_of(findings.written, "and") if findings.written else "no buffer"
    return f"ran {counted(findings.counts.total(), 'op')}, which wrote {written}"
