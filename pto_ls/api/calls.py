"""The calls: `parse`, `check`, `transform`, `compile` and `run`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast, get_args

from compiler import diagnostics
from compiler.dialect.ir import Op
from compiler.frontend.document import PROGRAM_DIVIDER, Document
from compiler.frontend.limits import MOST_BYTES
from compiler.pipeline.options import Backend, Level, Sync
from compiler.syntax.printer import print_op
from compiler.wording import one_of
from pto_ls import files, flags
from pto_ls.analysis.checks import checking
from pto_ls.analysis.checks.reading import options_from, read
from pto_ls.api.building import Module
from pto_ls.api.findings import (
    CompileError,
    Finding,
    Findings,
    placed,
    presented,
    refusal,
    refusing,
)
from pto_ls.api.program import Kernel, Program
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import CHOICES, PTOAS_VERSION, UsageError, check_version

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

    from compiler.pipeline.driver import Compiled
    from compiler.simulator.arguments import Argument
    from compiler.simulator.machine import Settings
    from pto_ls.api.arguments import Arguments, Given

# A `str` is always text. Bytes are the content of a file: text or bytecode.
Source = str | bytes | PathLike[str] | Module | Program
Output = Literal["default", "pto-ir", "vpto", "llvm"]
_CHOICES = {**CHOICES, "output": get_args(Output), "stage": get_args(checking.Stage)}


def parse(source: Source, arch: str | None = None, *, ptoas_version: str | None = None) -> Program:
    """Read and verify a module. Without `arch`, its `pto.target_arch` decides, or else A2/A3."""
    options = options_from(checked_settings(source, ptoas_version, arch=arch))
    wanted = options.arch, options.version
    if isinstance(source, Program) and (source.arch, source.document.version) == wanted:
        return source
    document = Document(text_of(source), options.chip, version=options.version)
    if document.obstacles:
        raise refusal(document, document.obstacles)
    path = source.path if isinstance(source, Program) else source
    return Program(document, options.arch, Path(path) if isinstance(path, PathLike) else None)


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
    ptoas_version: str | None = None,
) -> list[Finding]:
    """What `pto-ls --check` reports.

    An option that is not given comes from the configuration that applies to `path`, then from a
    `// RUN:` line, then from the content. With `isolated`, it is as in `compile`.
    """
    given = checked_settings(
        source, ptoas_version, arch=arch, level=level, backend=backend, sync=sync, stage=stage
    )
    layers = [Layer("the call", given)]
    path = path or (source if isinstance(source, PathLike) else None)
    try:
        layers += Configurations().layers_for(Path(path)) if path and not isolated else []
        text = text_of(source)
    except UsageError as error:
        raise ValueError(str(error)) from None
    except CompileError as error:
        return error.diagnostics
    document, options, settings, _ = read(text, layers, infer=not isolated)
    return placed(text, checking.check(document, options, stage, settings))


def transform(source: Source, *passes: "str | ModulePass", arch: str | None = None) -> Program:
    """What `pto-ls opt` makes. A pass is an xDSL `ModulePass`, or text as for `--pass-pipeline`."""
    from compiler.pipeline.driver import compile_program
    from compiler.pipeline.manager import Compilation
    from pto_ls.passes import pipeline, wrapped

    try:
        steps = [s for p in passes for s in (pipeline(p) if isinstance(p, str) else [wrapped(p)])]
    except UsageError as error:
        raise ValueError(str(error)) from None

    def run_passes(module: Op, compilation: Compilation) -> str:
        compilation.run(steps, module)
        return print_op(module, named=True)

    options = options_from(checked_settings(source, None, arch=arch))
    document = parse(source, options.arch).document
    outputs = [compile_program(each, options, work=run_passes) for each in document.programs]
    return parse(_joined(document, outputs), options.arch)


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
    op_fusion: bool = False,
    cann_version: str = "",
    ptoas_version: str | None = None,
) -> str:
    """What `pto-ls compile` writes, with the same defaults. `check` gives the warnings."""
    from compiler.pipeline.driver import compile_program

    given = checked_settings(
        source, ptoas_version, arch=arch, level=level, backend=backend, sync=sync, output=output
    )
    options = replace(
        options_from(given),
        infer_layout=infer_layout,
        soft_post_update=soft_post_update,
        op_fusion=op_fusion,
        cann_version=cann_version,
    )
    document = parse(source, options.arch, ptoas_version=ptoas_version).document
    return _joined(document, [compile_program(part, options) for part in document.programs])


def _joined(document: Document, outputs: "list[Compiled]") -> str:
    texts = [each.text for each in outputs if each.text is not None]
    if len(texts) < len(outputs):
        raise refusal(document, diagnostics.errors(f for each in outputs for f in each.diagnostics))
    return PROGRAM_DIVIDER.join(texts)


def run(
    program: Source,
    kernel: str | None = None,
    *arguments: "Given",
    named: "Mapping[str, Given] | None" = None,
    seed: int = 0,
    blocks: int | None = None,
    step_limit: int | None = None,
    trace: Iterable[str] = (),
    races: bool | None = None,
    sync: Sync = "manual",
    backend: Backend | None = None,
) -> Findings:
    """Simulate a launch, and return its warnings. A fault raises `CompileError`.

    A pointer takes a contiguous NumPy array, which is changed in place: of the pointer's element
    type, or of uint8 for raw bytes. A scalar takes a Python number. Both also take the words of
    `pto-ls run`, and may be `named`. What is left out is chosen, with data from `seed`. The values
    that `trace` names are printed each time they are written. Races and deadlocks are looked for if
    the kernel has flags or locks, unless `races` says otherwise. With a `sync` other than "manual",
    the compiler first places the tiles and orders the pipes.
    """
    parsed, chosen, complete, settings = prepared_launch(
        program, kernel, arguments, named, seed, blocks, step_limit, sync, backend
    )
    return launch(parsed, chosen, complete, replace(settings, traced=traced_names(trace)), races)


def prepared_launch(
    program: Source,
    kernel: str | None,
    arguments: "Sequence[Given]",
    named: "Mapping[str, Given] | None",
    seed: int,
    blocks: int | None,
    step_limit: int | None,
    sync: Sync,
    backend: Backend | None,
) -> "tuple[Program, Kernel, Arguments, Settings]":
    """What `launch` takes, from what `run` and `debug` are given."""
    from compiler.simulator.machine import STEP_LIMIT, Settings
    from pto_ls.api.arguments import choose_arguments

    checked_settings(program, None, arch=None, sync=sync, backend=backend)
    parsed = parse(program)
    chosen = parsed.kernel(kernel)
    try:
        complete = choose_arguments(chosen, arguments, named, seed=seed, blocks=blocks)
    except diagnostics.CompileError as error:
        raise refusal(parsed.document, error.diagnostics) from None
    except UsageError as error:
        raise ValueError(str(error)) from None
    if sync != "manual":
        chosen = parsed.synchronised(chosen, sync, backend)
    settings = Settings(
        complete.blocks,
        STEP_LIMIT if step_limit is None else step_limit,
        output=lambda text: print(text, end=""),
        backend=backend,
    )
    return parsed, chosen, complete, settings


def traced_names(words: Iterable[str]) -> frozenset[str]:
    """The names in the IR of values that are written as `%tile`, `12` or `%pair#1`."""
    return frozenset(word.removeprefix("%").replace("#", "_") for word in words)


def launch(
    program: Program,
    kernel: Kernel,
    arguments: "Arguments | Iterable[Argument]",
    settings: "Settings",
    races: bool | None = None,
) -> Findings:
    from compiler.simulator.launch import has_flags_or_locks, run_kernel
    from compiler.simulator.races import RaceDetector
    from pto_ls.api.arguments import Arguments
    from pto_ls.api.provenance import Rerun

    values = list(arguments.values.values() if isinstance(arguments, Arguments) else arguments)
    if races is not False:
        between_pipes = races or kernel.is_compiled or has_flags_or_locks(kernel.parts)
        settings = replace(settings, observer=RaceDetector(between_pipes))
    with refusing(program.document):
        outcome = run_kernel(kernel.parts, kernel.arch, values, settings)
    findings = Findings()
    if isinstance(arguments, Arguments):
        findings.arguments = arguments
        findings.rerun = Rerun(program, kernel, arguments, settings)
        for tensor in arguments.tensors.values():
            tensor.write_back()
        if any(tensor.has_non_finite for tensor in arguments.tensors.values()):
            outcome.findings.extend(filter(None, [findings.rerun.non_finite()]))
    findings += presented(program.document, outcome.findings)
    findings.counts, findings.results = outcome.counts, outcome.results
    findings.written = outcome.written
    return findings


def checked_settings(source: Source, version: str | None, **given: str | None) -> flags.Settings:
    """The settings that are given, once checked. A `Program` remembers its arch and version."""
    if isinstance(source, Program):
        given["arch"] = given["arch"] or source.arch
        version = version or str(source.document.version or "")
    settings = {name: str(value).lower() for name, value in given.items() if value is not None}
    for name, value in settings.items():
        if value not in _CHOICES[name]:
            raise ValueError(f"{name} is {given[name]!r}, but must be {one_of(_CHOICES[name])}")
    if version:
        try:
            check_version("ptoas_version", version)
        except UsageError as error:
            raise ValueError(str(error)) from None
        settings[PTOAS_VERSION] = version
    return cast(flags.Settings, settings)


def text_of(source: Source) -> str:
    if isinstance(source, Program):
        return source.document.text
    if isinstance(source, str | Module):
        return str(source)
    if isinstance(source, PathLike):
        with open(source, "rb") as file:
            source = file.read(MOST_BYTES + 1)
    if not isinstance(source, bytes):
        raise TypeError(f"expected text, bytes, a path, a Module or a Program, not {source!r:.80}")
    try:
        return files.decode(source).text
    except diagnostics.CompileError as error:
        raise CompileError(placed("", error.diagnostics)) from None
