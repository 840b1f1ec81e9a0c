"""Which kind of core, `cube` or `vector`, can run an op."""

from compiler.chip import Arch, CoreKind, Pipe, Space
from compiler.dialect.interfaces.flow import InThreads
from compiler.dialect.interfaces.signals import CoreFlag, PipeFlag
from compiler.dialect.ir import Op
from compiler.dialect.standard.func import KERNEL_KIND, SIMT_ENTRY
from compiler.dialect.types import space_of

# Both kinds of core have `PIPE_S` and `PIPE_MTE2`.
_PIPE_CORES: dict[object, CoreKind] = {
    **dict.fromkeys([Pipe.V, Pipe.MTE3], CoreKind.VECTOR),
    **dict.fromkeys([Pipe.M, Pipe.MTE1, Pipe.FIX], CoreKind.CUBE),
}
_CUBE_SPACES = frozenset([Space.LEFT, Space.RIGHT, Space.ACC, Space.BIAS, Space.SCALING])


def section_core(op: Op) -> CoreKind | None:
    """The kind of core that runs the op's region, if only one does."""
    return op.spec.section_core


def sections_in(root: Op) -> list[Op]:
    """The ops inside `root` whose regions only one kind of core runs."""
    return [op for op in root.nested() if op.regions and section_core(op)]


def section_around(op: Op) -> Op | None:
    return next(filter(section_core, op.ancestors()), None)


def runs_in_threads(op: Op) -> bool:
    """Whether the body of this function or section runs once in each SIMT thread."""
    return isinstance(op.spec.flow, InThreads) or SIMT_ENTRY in op.attributes


def _signalled_pipes(op: Op) -> list[str]:
    """The pipes of a flag that the op sets or waits for, the one that it runs on first."""
    match op.spec.sync:
        case PipeFlag(is_first=sets) if op.has("src_pipe"):
            pipes = [op.attr("src_pipe"), op.attr("dst_pipe")]
            return pipes if sets else pipes[::-1]
        case CoreFlag():
            return [op.attr("pipe")]
    return []


def only_suggests_core(op: Op) -> bool:
    """A flag of `PIPE_MTE3` is most often the vector core's, but the cube stores from L1 on it."""
    return _PIPE_CORES.keys() & _signalled_pipes(op) == {Pipe.MTE3}


def core_of(op: Op, arch: Arch) -> CoreKind | None:
    """The only kind of core that can run an op, whatever is inside it; None if either can."""
    if isinstance(op.spec.flow, InThreads):
        return CoreKind.VECTOR
    if op.spec.pipe is None:
        pipes = _signalled_pipes(op) if op.spec.sync else ()
        return next((_PIPE_CORES[pipe] for pipe in pipes if pipe in _PIPE_CORES), None)
    if op.spec.level == "tile" and op.spec.is_pure:  # it only names a tile anew
        return None
    pipe, spaces = op.pipe(arch), {space_of(value.type) for value in op.operands}
    if spaces & _CUBE_SPACES or pipe is Pipe.MTE1:
        return CoreKind.CUBE
    if Space.VEC in spaces:
        return CoreKind.VECTOR
    return CoreKind.CUBE if Space.MAT in spaces else _PIPE_CORES.get(pipe)


def stated_core(op: Op) -> str | None:
    """The kind of core that the op's section names, or else its function or module."""
    section = section_around(op)
    return section_core(section) if section else op.inherited(KERNEL_KIND)
