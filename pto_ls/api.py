"""The public Python API."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from compiler.chip import ARCH_NAMES, Arch
from compiler.diagnostics import CompileError, Diagnostic, Span, errors
from compiler.dialect.ir import Op, functions
from compiler.frontend.document import Document
from compiler.frontend.translation import build_module
from compiler.wording import closest, did_you_mean, one_of

if TYPE_CHECKING:
    from compiler.simulator.machine import Settings

__all__ = ["CompileError", "Findings", "Program", "parse", "run"]
_NAMES_SHOWN = 8


class Kernel(NamedTuple):
    module: Op
    parts: list[Op]  # one function, or one for each kind of core
    arch: Arch


class Program:
    """A text that is free of errors. `diagnostics` holds its warnings."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.diagnostics = document.diagnostics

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
        return CompileError([Diagnostic("invalid-launch", problem + hint, Span(0, 0))])


class Findings(list[Diagnostic]):
    """The warnings of a run, and what else it gave."""

    counts: Counter[str]  # how often each op was executed, by name
    results: list[Any]  # what the function returned
    written: list[str]  # the parameters whose buffers were written, as `%name`


def parse(text: str, arch: str | None = None) -> Program:
    """Read and verify a text. Without `arch`, its `pto.target_arch` decides, or else A2/A3."""
    if arch is not None and arch.lower() not in ARCH_NAMES:
        raise ValueError(f"arch is {arch!r}, but must be {one_of(ARCH_NAMES)}")
    document = Document(text, ARCH_NAMES[arch.lower()] if arch else None)
    if errors(document.diagnostics):
        raise CompileError(document.diagnostics)
    return Program(document)


def run(
    program: Program,
    kernel: str,
    *arguments: Any,
    blocks: int = 1,
    step_limit: int | None = None,
    trace: Iterable[str] = (),
) -> Findings:
    """Simulate a launch, and return its warnings. A fault raises `CompileError`.

    A pointer takes a contiguous NumPy array, which is changed in place: of the pointer's element
    type, or of uint8 for raw bytes. A scalar takes a Python number. The values that `trace` names
    are printed each time they are written.
    """
    from compiler.simulator.machine import STEP_LIMIT, Settings

    limit = STEP_LIMIT if step_limit is None else step_limit
    traced = frozenset(name.removeprefix("%") for name in trace)
    settings = Settings(blocks, limit, traced, output=lambda text: print(text, end=""))
    return launch(program.kernel(kernel), arguments, settings)


def launch(kernel: Kernel, arguments: Iterable[Any], settings: "Settings") -> Findings:
    from compiler.simulator.launch import run_kernel

    outcome = run_kernel(kernel.parts, kernel.arch, list(arguments), settings)
    findings = Findings(outcome.findings)
    findings.counts, findings.results = outcome.counts, outcome.results
    findings.written = outcome.written
    return findings
