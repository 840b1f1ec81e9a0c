"""A profiled launch, on which changes of its text or of its costs are tried out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from compiler.analysis.ordering.signals import drained_by
from compiler.analysis.proof.launch import left_out
from compiler.chip import Pipe
from compiler.diagnostics import CompileError, Edit, Severity, Span, apply_edits
from compiler.dialect.interfaces.signals import PipeFlag
from compiler.dialect.ir import Op
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.pipeline.manager import Observer
from compiler.pipeline.options import Options
from compiler.profiler.launch import Launch, profile_kernel
from compiler.profiler.results import Price, Profile, Stall
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.checks.reading import Reading
from pto_ls.analysis.lints.context import ModuleContext
from pto_ls.analysis.profile.advice import Saving
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.tile_flow import TileFlow
from pto_ls.analysis.text.editing import delete, smallest_edit
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.views.write_flags import flag_edits

MOST_TRIALS = 3  # of each kind of advice, since each profiles the kernel again
LEAST_SHARE = 0.01  # a smaller saving is not worth a change


class Change(NamedTuple):
    edits: tuple[Edit, ...]
    saving: Saving


class Bench:
    def __init__(
        self,
        document: Document,
        options: Options,
        launch: Launch,
        profile: Profile,
        relaunch: Callable[[Document], Launch],
        observers: Sequence[Observer] = (),
    ) -> None:
        """`relaunch` compiles another text with `options`, for the same launch."""
        self.document, self.options, self.launch, self.profile = document, options, launch, profile
        self._relaunch, self._observers = relaunch, observers

    @cached_property
    def stalls(self) -> list[Stall]:
        return [stall for use in self.profile.pipes for stall in use.stalls]

    @cached_property
    def context(self) -> ModuleContext:
        return _context_of(self.launch)

    @cached_property
    def parts(self) -> Sequence[Op]:
        """The kernel's functions, one for each kind of core that it has."""
        return self.context.kernel_of(self.launch.parts[0]).functions

    @cached_property
    def functions(self) -> list[Node]:
        """The same, as they are written."""
        return [node for part in self.parts if (node := self.node_of(part))]

    @cached_property
    def is_proved(self) -> bool:
        return is_proved(self.launch)

    def node_of(self, op: Op) -> Node | None:
        """The statement that an op was written as; None for one that the compiler made."""
        node = node_at(self.document, op.origin.span.start)
        return node if node and node.spec is op.spec else None

    def line_of(self, op: Op) -> int:
        return self.document.text.count("\n", 0, op.origin.span.start) + 1

    def matters(self, cycles: float) -> bool:
        return self.profile.share(cycles) >= LEAST_SHARE

    def draft(self, function: Node) -> tuple[Draft, TileFlow]:
        """Raises `RefactoringError` for a function whose tiles cannot be followed."""
        program = self.document.program_at(function.span.start)
        assert program
        draft = Draft(self.document, program, function)
        return draft, TileFlow(draft, ())

    def with_prices(self, place: Span, change: Callable[[Price], Price]) -> Saving:
        """The saving if the statement at this place had another price."""

        def repriced(op: Op, price: Price) -> Price:
            return change(price) if op.origin.span == place else price

        return self._saving(profile_kernel(*self.launch, repriced=repriced))

    def with_launch(self, launch: Launch) -> Saving:
        return self._saving(profile_kernel(*launch))

    def with_tiles_moved(self, function: Node, edits: Sequence[Edit]) -> Change | None:
        """None unless the edited kernel is faster, and as sound as this one.

        Flags that were written by hand suit the old addresses, so they are written anew.
        """
        is_manual = self.options.sync == "manual"
        try:
            edits = self._with_new_flags(function, edits) if is_manual else edits
            document = self._edited(edits)
            saving = self.with_launch(self._relaunch(document))
        except (CompileError, RefactoringError):
            return None
        if saving.share < LEAST_SHARE:
            return None
        return None if self._faults_in(document) - self._faults else Change(tuple(edits), saving)

    def _saving(self, changed: Profile) -> Saving:
        cycles = self.profile.cycles - changed.cycles
        is_guess = any(round(each.guessed_share, 2) for each in (self.profile, changed))
        return Saving(cycles, cycles / max(self.profile.cycles, 1), is_guess)

    def _edited(self, edits: Sequence[Edit]) -> Document:
        text = apply_edits(self.document.text, edits)
        chips = [program.arch for program in self.document.programs]
        document = Document(text, chips, version=self.document.version)
        if document.obstacles:
            raise CompileError(document.obstacles)
        return document

    def _with_new_flags(self, function: Node, edits: Sequence[Edit]) -> list[Edit]:
        if not self.is_proved:
            raise RefactoringError("its flags may order something that the compiler does not see")
        text = self.document.text
        bare = self._edited([*edits, *(delete(text, node) for node in self._own_flags(function))])
        options = [replace(self.options, sync="insert")] * len(bare.programs)
        flags = flag_edits(Reading(bare, options, {}, ()), *self._observers)
        if isinstance(flags, str):
            raise RefactoringError(flags)
        start, end = function.span.start, function.span.end + len(bare.text) - len(text)
        own = [edit for edit in flags if start <= edit.span.start < end]
        return [smallest_edit(text, apply_edits(bare.text, own))]

    def _own_flags(self, function: Node) -> Iterator[Node]:
        """A full barrier stays, since it may order what the compiler does not see."""
        draft, _ = self.draft(function)
        for op in draft.function.nested():
            if isinstance(op.spec.sync, PipeFlag) or drained_by(op) not in (None, Pipe.ALL):
                yield draft.node(op)

    @cached_property
    def _faults(self) -> Counter[str]:
        return self._faults_in(self.document)

    def _faults_in(self, document: Document) -> Counter[str]:
        options = replace(self.options, checks_library=True)
        late = PipelineStage().run(document, options, *self._observers).findings
        found = *document.diagnostics, *late
        return Counter(each.code for each in found if each.severity is not Severity.HINT)


def _context_of(launch: Launch) -> ModuleContext:
    *_, module = launch.parts[0].ancestors()
    return ModuleContext(module, launch.arch)


def is_proved(launch: Launch) -> bool:
    """Whether the kernel is free of races and deadlocks, on any path and at any trip count."""
    context, function = _context_of(launch), launch.parts[0]
    paths = context.launch_of(function)
    return not left_out(paths, lambda: context.faults_of(function), context.executor)


def weighted_cycles(stall: Stall) -> float:
    return stall.cycles * stall.delayed.weight
