"""Which kind of core, `cube` or `vector`, can run an op."""

from compiler.chip import Arch, Pipe, Space
from compiler.dialect.ir import Op
from compiler.dialect.types import space_of

KERNEL_KIND = "pto.kernel_kind"
SECTIONS = {"pto.section.vector": "vector", "pto.section.cube": "cube"}

# Both kinds of core have `PIPE_S` and `PIPE_MTE2`.
_PIPE_CORES: dict[object, str] = {
    **dict.fromkeys([Pipe.V, Pipe.MTE3], "vector"),
    **dict.fromkeys([Pipe.M, Pipe.MTE1, Pipe.FIX], "cube"),
}
_CUBE_SPACES = frozenset([Space.LEFT, Space.RIGHT, Space.ACC, Space.BIAS, Space.SCALING])
_FLAG_PIPES = ("src_pipe", "dst_pipe", "pipe")


def _signals(op: Op) -> bool:
    """Whether it raises or waits for a flag, and so must run on the core that has the pipe."""
    return op.has("src_pipe") or (op.has("pipe") and "event_id" in op.spec.attributes)


def only_suggests_core(op: Op) -> bool:
    """A flag of `PIPE_MTE3` is most often the vector core's, but the cube stores from L1 on it."""
    pipes = set(map(op.attr, _FLAG_PIPES)) if op.attributes and _signals(op) else set()
    return pipes & _PIPE_CORES.keys() == {Pipe.MTE3}


def core_of(op: Op, arch: Arch) -> str | None:
    """None if either can. The ops inside it are not looked at."""
    if op.spec.pipe is None:
        if op.name == "pto.section.simt":
            return "vector"
        own_first = _FLAG_PIPES[::-1] if op.name.startswith("pto.wait_flag") else _FLAG_PIPES
        pipes = map(op.attr, own_first) if op.attributes and _signals(op) else ()
        return next((_PIPE_CORES[pipe] for pipe in pipes if pipe in _PIPE_CORES), None)
    if op.spec.level == "tile" and op.spec.is_pure:  # it only names a tile anew
        return None
    pipe, spaces = op.pipe(arch), {space_of(value.type) for value in op.operands}
    if spaces & _CUBE_SPACES or pipe is Pipe.MTE1:
        return "cube"
    if Space.VEC in spaces:
        return "vector"
    return "cube" if Space.MAT in spaces else _PIPE_CORES.get(pipe)
