"""`pto-ls run`: a kernel in the simulator, on buffers from files."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from compiler.chip import ARCH_NAMES
from compiler.diagnostics import CompileError
from compiler.dialect.types import Scalar, Type, element_of
from compiler.simulator.arguments import Unsuitable, check_count, given_parameters, parameter_name
from compiler.simulator.array_files import Buffer, difference
from compiler.simulator.launch import with_partner
from compiler.simulator.machine import STEP_LIMIT, Settings
from compiler.simulator.numerics.elements import is_whole
from compiler.simulator.races import RaceDetector
from compiler.wording import closest, counted, did_you_mean, one_of
from pto_ls import api, files
from pto_ls.analysis.checks.reading import read
from pto_ls.cli.text_format import inert, print_diagnostics
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import UsageError

_ZEROS = "zeros:"
_ARGUMENTS = """\
Give one ARG for each parameter of the kernel, in order:
  x.npy          a NumPy array of the pointer's element type
  x.bin          raw bytes, from a file with any other ending
  zeros:16x64    a new array of that shape
  42, 0.5        a number; put `--` before the arguments to pass one like -1e-5

The exit status is 0 after a good run, 1 after an error or a wrong result, and 2 for bad usage."""


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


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
    add("--kernel", help="the function to run; `a+b` runs a cube and a vector function together")
    add("--blocks", type=_positive, default=1, metavar="N", help="blocks to launch (default 1)")
    add("--pto-arch", choices=list(ARCH_NAMES), help="the chip, if the file does not name it")
    add("--out", metavar="DIR", type=Path, help="write each buffer that the kernel wrote here")
    add(
        "--expect",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="compare a parameter's buffer with a file; NAME may be its position, from 0",
    )
    add("--rtol", type=float, default=1e-3, help="relative tolerance for floats (default 0.001)")
    add("--atol", type=float, default=1e-5, help="absolute tolerance for floats (default 1e-05)")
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
    add("--races", action="store_true", help="report where the flags leave pipes unordered")
    add("--strict", action="store_true", help="fail on warnings too")
    return parser


def main(arguments: list[str]) -> int:
    options, text = _parser().parse_intermixed_args(arguments), ""
    try:
        text = files.decode(files.read_bytes(options.file)).text
        stated = {"arch": ARCH_NAMES[options.pto_arch].value} if options.pto_arch else {}
        configured = Configurations().layers_for(Path(options.file))
        document = read(text, [Layer("the command line", stated), *configured]).document
        if document.obstacles:
            raise CompileError(document.obstacles)
        return _run(api.Program(document), options)
    except CompileError as error:
        print_diagnostics(options.file, text, error.diagnostics)
        return 2 if error.diagnostics[0].code == "invalid-launch" else 1


def _run(program: api.Program, options: Namespace) -> int:
    kernel, words = program.kernel(options.kernel), options.arguments
    parts = with_partner(kernel.parts)
    check_count(parts, len(words))
    values = {
        (name := parameter_name(parameter, position)): _value(name, parameter.type, words[position])
        for position, parameter in enumerate(given_parameters(parts, len(words)))
    }
    buffers = {name: value for name, value in values.items() if isinstance(value, Buffer)}
    expected = [_expectation(word, values) for word in options.expect]

    with tqdm(
        desc="simulating", unit=" ops", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        settings = Settings(
            options.blocks,
            options.step_limit,
            frozenset(name.removeprefix("%") for name in options.trace),
            output=lambda text: bar.write("\n".join(map(inert, text.split("\n"))), end=""),
            progress=lambda steps: bar.update(steps - bar.n),
            observer=RaceDetector() if options.races else None,
        )
        launched = [
            value.array if isinstance(value, Buffer) else value for value in values.values()
        ]
        findings = api.launch(program, kernel, launched, settings)
    print_diagnostics(options.file, program.document.text, findings)

    for name, count in findings.counts.most_common() if options.counts else ():
        print(f"{count:12,}  {name}")
    for result in findings.results:
        print(f"returned {result}")
    written = {name: buffers[name] for name in findings.written}
    if options.out:
        _save(written, options.out)
    elif not expected:
        for name, buffer in written.items():
            print(f"{name} =\n{buffer.numbers()}")
    verdicts = {
        name: difference(buffers[name], wanted, options.rtol, options.atol)
        for name, wanted in expected
    }
    for name, verdict in verdicts.items():
        print(f"{name} is wrong: {verdict}" if verdict else f"{name} is as expected")
    summary = f"ran {counted(findings.counts.total(), 'op')}, which wrote"
    print(summary, one_of(written, "and") if written else "no buffer", file=sys.stderr)
    return int(any(verdicts.values()) or (options.strict and bool(findings)))


@contextmanager
def _using(word: str, name: str) -> Iterator[None]:
    try:
        yield
    except (Unsuitable, OSError) as problem:
        cause = problem.strerror if isinstance(problem, OSError) else problem
        raise UsageError(f"cannot use `{word}` for {name}: {cause}") from None


def _value(name: str, type: Type, word: str) -> Any:
    with _using(word, name):
        if not isinstance(type, Scalar):
            return _buffer(word, element_of(type))
        try:
            return int(word, 0) if is_whole(type) else float(word)
        except ValueError:
            raise Unsuitable(f"it is no number of type {type}") from None


def _buffer(word: str, element: Scalar) -> Buffer:
    if not element.bits:
        raise Unsuitable("a launch passes only numbers and global memory")
    if not word.startswith(_ZEROS):
        return Buffer.from_file(Path(word).read_bytes(), element, not word.endswith(".npy"))
    extents = word.removeprefix(_ZEROS).split("x")
    if not all(extent.isdecimal() for extent in extents):
        raise Unsuitable(f"write the shape as in `{_ZEROS}1024` or `{_ZEROS}16x64`")
    return Buffer.zeros([int(extent) for extent in extents], element)


def _expectation(word: str, values: dict[str, Any]) -> tuple[str, Buffer]:
    key, _, path = word.partition("=")
    if not path:
        raise UsageError(f"`--expect {word}` must have the form NAME=FILE")
    by_position = {str(position): name for position, name in enumerate(values)}
    name = by_position.get(key) or "%" + key.removeprefix("%")
    if not isinstance(values.get(name), Buffer):
        known = [name for name, value in values.items() if isinstance(value, Buffer)]
        hint = did_you_mean(closest(name, known)) or f"; the buffers are {', '.join(known)}"
        raise UsageError(f"`--expect` names {name}, which is no buffer of the kernel{hint}")
    with _using(path, name):
        return name, _buffer(path, values[name].element)


def _save(buffers: dict[str, Buffer], folder: Path) -> None:
    with _using(str(folder), "--out"):
        folder.mkdir(parents=True, exist_ok=True)
    for name, buffer in buffers.items():
        ending = ".bin" if buffer.is_raw else ".npy"
        files.write(str(folder / (name.removeprefix("%") + ending)), buffer.content())
