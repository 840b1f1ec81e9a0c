"""Runs passes by name.

A pass is a module with a function `run(module, compilation)`. It changes the IR in place, and
either reports findings to the compilation or raises `CompileError`. No pass runs after an error.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from compiler.chip import Arch
from compiler.diagnostics import CompileError, Diagnostic, Span, errors
from compiler.dialect.ir import Op, Origin
from compiler.pipeline.options import Options

if TYPE_CHECKING:
    from compiler.pipeline.vpto.fusion.outcomes import Outcome
    from compiler.templates.selection import Template

SOURCE = "source"  # before any pass, with the scalar `pto` ops as standard ones
SEAM = "seam"  # after the shared passes, before a back end
_GROUPS = ("cleanup", "shared", "sync", "vmi", "vpto")


class Observer:
    """Watches a compilation, and changes nothing: dumps, timing, lints and editor views."""

    def before(self, name: str, module: Op, compilation: "Compilation") -> None:
        """A pass is about to run."""

    def after(self, name: str, module: Op, compilation: "Compilation") -> None:
        """A pass has run without an error."""

    def reached(self, stage: str, module: Op, compilation: "Compilation") -> None:
        """The module is at `SOURCE` or at `SEAM`."""

    def selected(self, op: Op, template: "Template") -> None:
        """A tile op is about to be replaced with this template."""

    def fused(self, origin: Origin, outcome: "Outcome") -> None:
        """Fusion has dealt with the vector op that came from there."""

    def emitted(self, text: str, spans: Sequence[Span | None]) -> None:
        """A back end has written its output. Each line came from one statement, or from none."""


@dataclass
class Compilation:
    options: Options
    arch: Arch
    observers: Sequence[Observer] = ()
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def report(self, *found: Diagnostic) -> None:
        self.diagnostics += found

    def reach(self, stage: str, module: Op) -> None:
        for observer in self.observers:
            observer.reached(stage, module, self)

    def emit(self, text: str, spans: Sequence[Span | None]) -> str:
        for observer in self.observers:
            observer.emitted(text, spans)
        return text

    def run(self, passes: Iterable["str | Pass"], module: Op) -> None:
        for given in passes:
            name, run = Pass(given, _load(given)) if isinstance(given, str) else given
            for observer in self.observers:
                observer.before(name, module, self)
            run(module, self)
            if errors(self.diagnostics):
                raise CompileError([])
            for observer in self.observers:
                observer.after(name, module, self)


class Pass(NamedTuple):
    """A pass that is given as a function, where ours are given by name."""

    name: str
    run: Callable[[Op, Compilation], None]


@cache
def pass_modules() -> dict[str, str]:
    """Each pass's name and module. A group's `PASSES` lists its own, and imports none."""
    packages = [import_module(f"compiler.pipeline.{group}") for group in _GROUPS]
    return {
        name: f"{package.__name__}.{module}"
        for package in packages
        for name, module in package.PASSES.items()
    }


@cache
def _load(name: str) -> Callable[[Op, Compilation], None]:
    run: Callable[[Op, Compilation], None] = import_module(pass_modules()[name]).run
    return run
