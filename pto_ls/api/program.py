"""A verified text, and the kernels that can be launched from it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from compiler.analysis.fp4_units import resolve_tile_units
from compiler.chip import Arch
from compiler.diagnostics import Diagnostic, Span, errors
from compiler.dialect.ir import Op, functions
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.frontend.document import PROGRAM_DIVIDER, Document
from compiler.frontend.document import Program as Part
from compiler.frontend.translation import build_module, name_numbered_values
from compiler.pipeline.options import Backend, Options, Sync
from compiler.syntax.printer import print_op
from compiler.wording import closest, did_you_mean, one_of
from pto_ls.analysis.checks.reading import inferred_settings, options_from
from pto_ls.api.findings import CompileError, presented, refusal, refusing

if TYPE_CHECKING:
    from compiler.pipeline.manager import Observer

_NAMES_SHOWN = 8


class Kernel(NamedTuple):
    module: Op
    parts: list[Op]  # one function, or one for each kind of core
    arch: Arch
    part: Part
    is_compiled: bool = False  # its tiles are placed, and the compiler has ordered its pipes


class Program:
    """A text that is free of errors. `diagnostics` holds its warnings."""

    def __init__(
        self, document: Document, arch: str | None = None, path: Path | None = None
    ) -> None:
        """With a `path`, a kernel may call functions of the files beside it."""
        self.document, self.arch, self.path = document, arch, path
        self.diagnostics = presented(document, document.diagnostics)

    def __str__(self) -> str:
        """The module in custom form, with the names that its values were given."""
        parts = self.document.programs
        return PROGRAM_DIVIDER.join(print_op(build_module(part), named=True) for part in parts)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        """Every function with a body, by name. Of two parts with one name, the first counts."""
        found: dict[str, Kernel] = {}
        for part in self.document.programs:
            module = build_module(part)
            for function in functions(module):
                first = Kernel(module, [], part.arch, part)
                kernel = found.setdefault(function.string("sym_name"), first)
                if kernel.module is module:
                    kernel.parts.append(function)
        return found

    def kernel(self, name: str | None = None) -> Kernel:
        """`a+b` joins a function for the cube core and one for the vector cores."""
        found = self._named(self._only_kernel() if name is None else name)
        if found.arch.has_fp4:
            resolve_tile_units(found.module, self.document.version)
        return self._completed(found, lambda sibling, name: sibling.kernel(name))

    def options_for(self, kernel: Kernel, sync: Sync, backend: Backend | None = None) -> Options:
        inferred = options_from(inferred_settings(self.document.text, kernel.part))
        return replace(
            inferred,
            arch=self.arch or kernel.arch.name,
            backend=backend or inferred.backend,
            sync=sync,
            version=self.document.version,
        )

    def synchronised(
        self,
        kernel: Kernel,
        sync: Sync,
        backend: Backend | None = None,
        *,
        checks_library: bool = True,
        observers: "Sequence[Observer]" = (),
    ) -> Kernel:
        """The kernel after the passes that both back ends share. Its ops keep their lines."""
        from compiler.pipeline.driver import seam_of

        options = replace(self.options_for(kernel, sync, backend), checks_library=checks_library)
        module, found = seam_of(kernel.part, options, observers)
        if module is None:
            raise refusal(self.document, errors(found))
        names = dict.fromkeys(part.attr("sym_name") for part in kernel.parts)
        parts = [f for name in names for f in functions(module) if f.attr("sym_name") == name]
        if not parts:
            raise self._no_kernel("the compiler inlines this function; run one that calls it")
        return self._completed(
            kernel._replace(module=module, parts=parts, is_compiled=True),
            lambda sibling, name: sibling.synchronised(sibling.kernel(name), sync, backend),
        )

    def _completed(self, kernel: Kernel, helper: "Callable[[Program, str], Kernel]") -> Kernel:
        """With the names and the functions that a run needs, and the IR alone does not have."""
        from compiler.pipeline.shared.scalars import lower_scalar_ops
        from pto_ls.api.siblings import link_siblings

        lower_scalar_ops(kernel.module)
        name_numbered_values(kernel.module, kernel.part)
        if self.path:
            with refusing(self.document):
                link_siblings(kernel, self.path, self.document.version, helper)
        return kernel

    def _named(self, name: str) -> Kernel:
        if name in self.kernels:
            return self.kernels[name]
        for part in name.split("+"):
            if part not in self.kernels:
                raise self._no_kernel(f"there is no function `{part}`", closest(part, self.kernels))
        first, *others = (self.kernels[part] for part in name.split("+"))
        return first._replace(parts=first.parts + [p for other in others for p in other.parts])

    @property
    def entries(self) -> list[str]:
        """A name for each function, or pair that shares a queue, that no other function uses."""
        from compiler.simulator.launch import with_partner

        modules = {kernel.module for kernel in self.kernels.values()}
        used = {op.attr("callee") for module in modules for op in module.nested()}
        entries = {
            frozenset(with_partner(kernel.parts)): name
            for name, kernel in self.kernels.items()
            if name not in used and not kernel.parts[0].has(SIMT_ENTRY)
        }
        return list(entries.values())

    def _only_kernel(self) -> str:
        if len(entries := self.entries) != 1:
            raise self._no_kernel("name the kernel to run with `--kernel`")
        return entries[0]

    def _no_kernel(self, problem: str, guess: str | None = None) -> CompileError:
        names = [f"`{name}`" for name in self.kernels] or ["no function with a body"]
        if len(names) > _NAMES_SHOWN:
            names[_NAMES_SHOWN:] = [f"{len(names) - _NAMES_SHOWN} more"]
        hint = did_you_mean(guess) or f"; the file has {one_of(names, 'and')}"
        return refusal(self.document, [Diagnostic("invalid-launch", problem + hint, Span(0, 0))])
