"""What the pto-isa library does for each tile op of a compiled module."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.footprints import touched_operands
from compiler.chip import Arch, Flag, Pipe
from compiler.diagnostics import Span
from compiler.dialect.ir import Op
from compiler.dialect.kinds import Effect
from compiler.pipeline.manager import Compilation, Observer


class Effects(NamedTuple):
    span: Span
    op: str
    first_pipe: Pipe
    last_pipe: Pipe
    reads: list[str]
    writes: list[str]
    hidden: list[range]
    flags: list[Flag]


class EffectsRecorder(Observer):
    """Looks once scratch tiles have been added, since these choose between routines."""

    def __init__(self) -> None:
        self.effects: list[Effects] = []

    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        if name == "pto-resolve-buffer-select":  # the last pass before the library may refuse an op
            self.effects += _effects_in(module, compilation.arch)


def _effects_in(module: Op, arch: Arch) -> Iterator[Effects]:
    for op in module.nested():
        if op.spec.level == "tile" and (pipes := op.pipes(arch)):
            reads, writes = (_names(op, arch, effect) for effect in (Effect.READ, Effect.WRITE))
            routine = op.routine(arch)
            yield Effects(
                op.origin.span, op.name, *pipes, reads, writes, [*routine.hidden], [*routine.flags]
            )


def _names(op: Op, arch: Arch, wanted: Effect) -> list[str]:
    """A value with no name goes by its role."""
    names = (
        f"%{value.name_hint}" if value.name_hint else role
        for role, value, effect in touched_operands(op, arch)
        if wanted in effect
    )
    return list(dict.fromkeys(names))
