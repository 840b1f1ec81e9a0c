"""Which kind of core, `cube` or `vector`, can run an op."""

from compiler.chip import Arch, CoreKind, Pipe, Space
from compiler.dialect.interfaces.flow import Once
from compiler.dialect.ir import Op
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.types import space_of

SECTIONS = {"pto.section.vector": "vector", "pto.section.cube": "cube"}

# Both kinds of core have `PIPE_S` and `PIPE_MTE2`.
_PIPE_CORES: dict[object, str] = {
    **dict.fromkeys([Pipe.V, Pipe.MTE3], "vector"),
    **dict.fromkeys([Pipe.M, Pipe.MTE1, Pipe.FIX], "cube"),
}
_CUBE_SPACES = frozenset([Space.LEFT, Space.RIGHT, Space.ACC, Space.BIAS, Space.SCALING])


def section_core(op: Op) -> CoreKind | None:
    """The kind of core that runs the op's region, if only one does."""
    return op.spec.flow.core if isinstance(op.spec.flow, Once) else None


def _signalled_pipes(op: Op) -> list[str]:
    """Those of a flag that it raises or waits for, the one that it runs on first."""
    if op.has("src_pipe"):
        pipes = [op.attr("src_pipe"), op.attr("dst_pipe")]
        return pipes[::-1] if op.name.startswith("pto.wait_flag") else pipes
    return [op.attr("pipe")] if op.has("pipe") and "event_id" in op.spec.attributes else []


def only_suggests_core(op: Op) -> bool:
    """A flag of `PIPE_MTE3` is most often the vector core's, but the cube stores from L1 on it."""
    return _PIPE_CORES.keys() & _signalled_pipes(op) == {Pipe.MTE3}


def core_of(op: Op, arch: Arch) -> str | None:
    """None if either can. The ops inside it are not looked at."""
    if op.name == "pto.section.simt":
        return "vector"
    if op.spec.pipe is None:
        pipes = _signalled_pipes(op) if op.attributes else ()
        return next((_PIPE_CORES[pipe] for pipe in pipes if pipe in _PIPE_CORES), None)
    if op.spec.level == "tile" and op.spec.is_pure:  # it only names a tile anew
        return None
    pipe, spaces = op.pipe(arch), {space_of(value.type) for value in op.operands}
    if spaces & _CUBE_SPACES or pipe is Pipe.MTE1:
        return "cube"
    if Space.VEC in spaces:
        return "vector"
    return "cube" if Space.MAT in spaces else _PIPE_CORES.get(pipe)


def stated_core(op: Op) -> str | None:
    """The one that its section names, or else its function or module."""
    section = op.enclosing(*SECTIONS)
    return SECTIONS[section.name] if section else op.inherited(KERNEL_KIND)
