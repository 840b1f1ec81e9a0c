"""The public Python API: `parse`, `check`, `compile` and `run`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args

from compiler import diagnostics
from compiler.chip import Arch
from compiler.diagnostics import Diagnostic, Span
from compiler.dialect.ir import Op, functions
from compiler.frontend.document import Document
from compiler.frontend.translation import build_module
from compiler.pipeline.options import Backend, Level, Options, Sync
from compiler.syntax.printer import print_op
from compiler.wording import closest, did_you_mean, one_of
from pto_ls import files
from pto_ls.analysis.checks import checking
from pto_ls.analysis.checks.reading import read
from pto_ls.analysis.text.lines import Lines
from pto_ls.building import Module
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import CHOICES, UsageError

if TYPE_CHECKING:
    from compiler.simulator.machine import Settings

# Bytes are the content of a file: text or bytecode.
Source: TypeAlias = "str | bytes | Module | Program"
Output = Literal["default", "pto-ir", "vpto", "llvm"]
_CHOICES = {**CHOICES, "output": get_args(Output), "stage": get_args(checking.Stage)}
_CHUNK_DIVIDER = "\n// -----\n"
_NAMES_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class Finding(Diagnostic):
    """Lines and columns count from 1, in code points; the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        is_placed = self.span != Span(0, 0)  # else it is about the whole file or launch
        return (
            f"line {self.line}, column {self.column}: " * is_placed + f"{self.code}: {self.message}"
        )


class CompileError(diagnostics.CompileError):
    """The program is refused, or its run has a fault."""

    diagnostics: list[Finding]  # type: ignore[assignment]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Kernel(NamedTuple):
    module: Op
    parts: list[Op]  # one function, or one for each kind of core
    arch: Arch


class Program:
    """A text that is free of errors. `diagnostics` holds its warnings."""

    def __init__(self, document: Document, arch: str | None = None) -> None:
        self.document, self.arch = document, arch
        self.diagnostics = _presented(document, document.diagnostics)

    def __str__(self) -> str:
        """The module in custom form, as `pto-ls opt` prints it."""
        chunks = self.document.programs
        return _CHUNK_DIVIDER.join(print_op(build_module(chunk)) for chunk in chunks)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        """Every function with a body, by name. Of two chunks with one name, the first counts."""
        found: dict[str, Kernel] = {}
        for chunk in self.document.programs:
            module = build_module(chunk)
            for function in functions(module):
                kernel = found.setdefault(function.attr("sym_name"), Kernel(module, [], chunk.arch))
                if kernel.module is module:
                    kernel.parts.append(function)
        return found

    def kernel(self, name: str | None = None) -> Kernel:
        """`a+b` joins a function for the cube core and one for the vector cores."""
        name = self._only_kernel() if name is None else name
        if name in self.kernels:
            return self.kernels[name]
        for part in name.split("+"):
            if part not in self.kernels:
                raise self._refusal(f"there is no function `{part}`", closest(part, self.kernels))
        first, *others = (self.kernels[part] for part in name.split("+"))
        return first._replace(parts=first.parts + [p for other in others for p in other.parts])

    def _only_kernel(self) -> str:
        """The one function, or pair that shares a queue, that no other function uses."""
        from compiler.simulator.launch import with_partner

        modules = {kernel.module for kernel in self.kernels.values()}
        used = {op.attr("callee") for module in modules for op in module.nested()}
        entries = {
            frozenset(with_partner(kernel.parts)): name
            for name, kernel in self.kernels.items()
            if name not in used and not kernel.parts[0].has("pto.simt_entry")
        }
        if len(entries) != 1:
            raise self._refusal("name the kernel to run with `--kernel`")
        return entries.popitem()[1]

    def _refusal(self, problem: str, guess: str | None = None) -> CompileError:
        names = [f"`{name}`" for name in self.kernels] or ["no function with a body"]
        if len(names) > _NAMES_SHOWN:
            names[_NAMES_SHOWN:] = [f"{len(names) - _NAMES_SHOWN} more"]
        hint = did_you_mean(guess) or f"; the file has {one_of(names, 'and')}"
        return _error(self.document, [Diagnostic("invalid-launch", problem + hint, Span(0, 0))])


class Findings(list[Finding]):
    """The warnings of a run, and what else it gave."""

    counts: Counter[str]  # how often each op was executed, by name
    results: list[Any]  # what the function returned
    written: list[str]  # the parameters whose buffers were written, as `%name`


def parse(source: Source, arch: str | None = None) -> Program:
    """Read and verify a module. Without `arch`, its `pto.target_arch` decides, or else A2/A3."""
    arch = _settings(source, arch=arch).get("arch")
    if isinstance(source, Program) and source.arch == arch:
        return source
    document = Document(_text_of(source), Options(arch=arch).chip)
    if document.obstacles:
        raise _error(document, document.obstacles)
    return Program(document, arch)


def check(
    source: Source,
    *,
    path: str | PathLike[str] | None = None,
    arch: str | None = None,
    level: Level | None = None,
    backend: Backend | None = None,
    sync: Sync | None = None,
    stage: checking.Stage = "pipeline",
    isolated: bool = False,
) -> list[Finding]:
    """What `pto-ls --check` reports.

    An option that is not given comes from the configuration that applies to `path`, then from a
    `// RUN:` line, then from the content. With `isolated`, it is as in `compile`.
    """
    given = _settings(source, arch=arch, level=level, backend=backend, sync=sync, stage=stage)
    layers = [Layer("the call", given)]
    try:
        layers += Configurations().layers_for(Path(path)) if path and not isolated else []
        text = _text_of(source)
    except UsageError as error:
        raise ValueError(str(error)) from None
    except CompileError as error:
        return error.diagnostics
    document, options, settings, _ = read(text, layers, infer=not isolated)
    return _placed(text, checking.check(document, options, stage, settings))


def compile(
    source: Source,
    *,
    arch: str | None = None,
    level: Level = "level2",
    backend: Backend | None = None,
    sync: Sync = "manual",
    output: Output = "default",
    infer_layout: bool = True,
    soft_post_update: bool = False,
    cann_version: str = "",
) -> str:
    """What `pto-ls compile` writes, with the same defaults. `check` gives the warnings."""
    from compiler.pipeline.driver import compile_program

    options = Options(
        **_settings(source, arch=arch, level=level, backend=backend, sync=sync, output=output),
        infer_layout=infer_layout,
        soft_post_update=soft_post_update,
        cann_version=cann_version,
    )
    document = parse(source, options.arch).document
    outputs = [compile_program(chunk, options) for chunk in document.programs]
    texts = [each.text for each in outputs if each.text is not None]
    if len(texts) < len(outputs):
        raise _error(document, diagnostics.errors(f for each in outputs for f in each.diagnostics))
    return _CHUNK_DIVIDER.join(texts)


def run(
    program: Program,
    kernel: str,
    *arguments: Any,
    blocks: int = 1,
    step_limit: int | None = None,
    trace: Iterable[str] = (),
    races: bool = False,
) -> Findings:
    """Simulate a launch, and return its warnings. A fault raises `CompileError`.

    A pointer takes a contiguous NumPy array, which is changed in place: of the pointer's element
    type, or of uint8 for raw bytes. A scalar takes a Python number. The values that `trace` names
    are printed each time they are written. With `races`, races and deadlocks are looked for.
    """
    from compiler.simulator.machine import STEP_LIMIT, Settings
    from compiler.simulator.races import RaceDetector

    limit = STEP_LIMIT if step_limit is None else step_limit
    traced = frozenset(name.removeprefix("%") for name in trace)
    observer = RaceDetector() if races else None
    settings = Settings(blocks, limit, traced, lambda text: print(text, end=""), observer=observer)
    return launch(program, program.kernel(kernel), arguments, settings)


def launch(
    program: Program, kernel: Kernel, arguments: Iterable[Any], settings: "Settings"
) -> Findings:
    from compiler.simulator.launch import run_kernel

    try:
        outcome = run_kernel(kernel.parts, kernel.arch, list(arguments), settings)
    except diagnostics.CompileError as error:
        raise _error(program.document, error.diagnostics) from None
    findings = Findings(_presented(program.document, outcome.findings))
    findings.counts, findings.results = outcome.counts, outcome.results
    findings.written = outcome.written
    return findings


def _settings(source: Source, **given: str | None) -> dict[str, Any]:
    """Those that are set, once they are known to be valid. A `Program` remembers its arch."""
    if given["arch"] is None and isinstance(source, Program):
        given["arch"] = source.arch
    settings = {name: str(value).lower() for name, value in given.items() if value is not None}
    for name, value in settings.items():
        if value not in _CHOICES[name]:
            raise ValueError(f"{name} is {given[name]!r}, but must be {one_of(_CHOICES[name])}")
    return settings


def _text_of(source: Source) -> str:
    if isinstance(source, Program):
        return source.document.text
    if isinstance(source, str | Module):
        return str(source)
    if not isinstance(source, bytes):
        raise TypeError(f"expected text, bytes, a Module or a Program, not {source!r:.80}")
    try:
        return files.decode(source).text
    except diagnostics.CompileError as error:
        raise CompileError(_placed("", error.diagnostics)) from None


def _placed(text: str, found: Iterable[Diagnostic]) -> list[Finding]:
    found = list(found)
    lines, placed = Lines(text if found else ""), []
    for each in found:
        (line, column), (end_line, end_column) = map(lines.position, each.span)
        placed.append(
            Finding(
                *(getattr(each, field.name) for field in fields(Diagnostic)),
                line=line + 1,
                column=column + 1,
                end_line=end_line + 1,
                end_column=end_column + 1,
            )
        )
    return placed


def _presented(document: Document, found: Iterable[Diagnostic]) -> list[Finding]:
    return _placed(document.text, (checking.amended(document, each) for each in found))


def _error(document: Document, found: Iterable[Diagnostic]) -> CompileError:
    return CompileError(_presented(document, found))
