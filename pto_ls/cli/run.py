"""`pto-ls run`: a kernel in the simulator, on buffers from files."""

import re
import sys
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from compiler.diagnostics import CompileError
from compiler.dialect.types import Scalar, Type, element_of
from compiler.simulator.arguments import (
    Unsuitable,
    check_count,
    check_passable,
    given_parameters,
    parameter_name,
)
from compiler.simulator.array_files import Buffer, check_comparable, difference
from compiler.simulator.faults import Fault
from compiler.simulator.launch import with_partner
from compiler.simulator.machine import STEP_LIMIT, Settings
from compiler.simulator.numerics.elements import is_whole
from compiler.targets import ARCH_NAMES
from compiler.wording import closest, counted, did_you_mean, one_of
from pto_ls import api, files, flags
from pto_ls.analysis.checks.reading import read
from pto_ls.api.program import Kernel
from pto_ls.cli.arguments import parse_own
from pto_ls.cli.formats.text import inert, print_diagnostics
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import FLAGS, PTOAS_VERSION, UsageError, check_version

_ZEROS = "zeros:"
_SHAPE = re.compile(r"[0-9]{1,18}(x[0-9]{1,18})*")
_ARGUMENTS = """\
Give one ARG for each parameter of the kernel, in order:
  x.npy          a NumPy array of the pointer's element type
  x.bin          raw bytes
  zeros:16x64    a new array of that shape
  42, 0.5        a number; put `--` before the arguments to pass one like -1e-5

The exit status is 0 after a good run, 1 after an error or a wrong result, and 2 for bad usage."""


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def _tolerance(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ArgumentTypeError(f"`{text}` is not a number of 0 or more")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "pto-ls run",
        description="Run a kernel in the simulator. Input files are never changed.",
        epilog=_ARGUMENTS,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE")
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
    add("--blocks", type=_positive, default=1, metavar="N", help="blocks to launch (default 1)")
    add(
        "--pto-arch",
        type=str.lower,
        choices=list(ARCH_NAMES),
        help="the chip, if the file does not name it",
    )
    add("--out", metavar="DIR", type=Path, help="write each buffer that the kernel wrote here")
    add(
        "--expect",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="compare a parameter's buffer with a file; NAME may be its position, from 0",
    )
    for name, kind, default in (("--rtol", "relative", 1e-3), ("--atol", "absolute", 1e-5)):
        about = f"{kind} tolerance of --expect for floats (default {default})"
        add(name, type=_tolerance, default=default, metavar="X", help=about)
    add(
        "--trace",
        action="append",
        default=[],
        metavar="VALUE",
        help="print this value or tile each time it is written",
    )
    add("--counts", action="store_true", help="print how often each op was executed")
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
    for name in ("enable-insert-sync", "enable-inject-barrier-all-sync"):
        flag = FLAGS[name]
        about = f"first place the tiles and {flag.about}, as `compile` does"
        ordering.add_argument(
            f"--{name}", dest="sync", action="store_const", const=flag.value, help=about
        )
    add(f"--{PTOAS_VERSION}", metavar="X.Y", help=FLAGS[PTOAS_VERSION].about)
    add("--strict", action="store_true", help="fail on warnings too")
    return parser


def main(arguments: list[str]) -> int:
    options, text = parse_own(_parser(), arguments), ""
    try:
        text = files.read(options.file).text
        stated: flags.Settings = (
            {"arch": ARCH_NAMES[options.pto_arch].name} if options.pto_arch else {}
        )
        if options.ptoas_version is not None:
            check_version(f"--{PTOAS_VERSION}", options.ptoas_version)
            stated[PTOAS_VERSION] = options.ptoas_version
        configured = Configurations().layers_for(Path(options.file))
        document = read(text, [Layer("the command line", stated), *configured]).document
        if document.obstacles:
            raise CompileError(document.obstacles)
        return _run(api.Program(document), options)
    except CompileError as error:
        print_diagnostics(options.file, text, error.diagnostics)
        return 2 if error.diagnostics[0].code == "invalid-launch" else 1


def _run(program: api.Program, options: Namespace) -> int:
    kernel = program.kernel(options.kernel)
    values = _values(kernel, options.arguments)
    if options.sync:
        kernel = program.synchronised(kernel, options.sync, options.pto_backend)
    expectations = [_expectation(word, values) for word in options.expect]
    if options.out:
        with _using(str(options.out), "--out"):
            options.out.mkdir(parents=True, exist_ok=True)

    findings = _launch(program, kernel, values, options)
    print_diagnostics(options.file, program.document.text, findings)
    if options.counts:
        for name, count in findings.counts.most_common():
            print(f"{count:12,}  {name}")
    for result in findings.results:
        print(f"returned {result}")
    written = {name: values[name] for name in findings.written}
    if options.out:
        _save(written, options)
    elif not expectations:
        for name, buffer in written.items():
            print(f"{name} =\n{buffer.numbers()}")

    has_failed = options.strict and bool(findings)
    for name, wanted in expectations:
        problem = difference(values[name], wanted, options.rtol, options.atol)
        print(f"{name} is wrong: {problem}" if problem else f"{name} is as expected")
        has_failed |= bool(problem)
    summary = f"ran {counted(findings.counts.total(), 'op')}, which wrote"
    print(summary, one_of(written, "and") if written else "no buffer", file=sys.stderr)
    return int(has_failed)


def _launch(
    program: api.Program, kernel: Kernel, values: dict[str, Any], options: Namespace
) -> api.Findings:
    arguments = [each.argument() if isinstance(each, Buffer) else each for each in values.values()]
    with tqdm(
        desc="simulating", unit=" ops", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        settings = Settings(
            options.blocks,
            options.step_limit,
            frozenset(name.removeprefix("%") for name in options.trace),
            output=lambda text: bar.write("\n".join(map(inert, text.split("\n"))), end=""),
            progress=lambda steps: bar.update(steps - bar.n),
            backend=options.pto_backend,
        )
        return api.launch(program, kernel, arguments, settings, options.races)


@contextmanager
def _using(word: str, name: str) -> Iterator[None]:
    try:
        yield
    except (Unsuitable, Fault, OSError) as problem:
        cause = problem.strerror if isinstance(problem, OSError) else problem
        raise UsageError(f"cannot use `{word}` for {name}: {cause}") from None


def _values(kernel: Kernel, words: list[str]) -> dict[str, Any]:
    """A number or a `Buffer` for each parameter, by its name."""
    parts = with_partner(kernel.parts)
    check_count(parts, len(words))
    values = {}
    for position, parameter in enumerate(given_parameters(parts, len(words))):
        name, word = parameter_name(parameter, position), words[position]
        with _using(word, name):
            check_passable(name, parameter.type)
            values[name] = _value(word, parameter.type)
    return values


def _value(word: str, type: Type) -> Any:
    if not isinstance(type, Scalar):
        return _buffer(word, element_of(type))
    try:
        if not is_whole(type):
            return float(word)
        return int(word, 16 if "x" in word.lower() else 10)
    except ValueError:
        raise Unsuitable(f"it is no number of type {type}") from None


def _buffer(word: str, element: Scalar) -> Buffer:
    if word.startswith(_ZEROS):
        if not _SHAPE.fullmatch(shape := word.removeprefix(_ZEROS)):
            raise Unsuitable(f"write the shape as in `{_ZEROS}1024` or `{_ZEROS}16x64`")
        return Buffer.zeros([int(extent) for extent in shape.split("x")], element)
    if word.endswith(".npy"):
        return Buffer.from_npy(Path(word).read_bytes(), element)
    if word.endswith(".bin"):
        return Buffer.from_raw(Path(word).read_bytes(), element)
    raise Unsuitable(f"a buffer is a .npy file, a .bin file, or `{_ZEROS}` and a shape")


def _expectation(word: str, values: dict[str, Any]) -> tuple[str, Buffer]:
    key, _, path = word.partition("=")
    if not path:
        raise UsageError(f"`--expect {word}` must have the form NAME=FILE")
    by_position = {str(position): name for position, name in enumerate(values)}
    name = by_position.get(key) or "%" + key.removeprefix("%")
    buffers = {name: value for name, value in values.items() if isinstance(value, Buffer)}
    if name not in buffers:
        hint = did_you_mean(closest(name, buffers)) or f"; it has {one_of(buffers, 'and')}"
        raise UsageError(f"`--expect` names {name}, which is no buffer of the kernel{hint}")
    with _using(path, name):
        wanted = _buffer(path, buffers[name].element)
        check_comparable(buffers[name], wanted)
    return name, wanted


def _save(buffers: dict[str, Buffer], options: Namespace) -> None:
    paths = {
        name: options.out / (name.removeprefix("%") + (".bin" if buffer.is_raw else ".npy"))
        for name, buffer in buffers.items()
    }
    inputs = [*options.arguments, *(word.partition("=")[2] for word in options.expect)]
    files.protect_inputs([options.file, *inputs], map(str, paths.values()))
    for name, path in paths.items():
        files.write(str(path), buffers[name].content())
