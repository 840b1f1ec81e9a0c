"""What surrounds code that only the cube core or only the vector cores run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from compiler.dialect.ir import Op
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.emit.cpp.writer import Writer

_MACROS = {"cube": "__DAV_CUBE__", "vector": "__DAV_VEC__"}


def _is_for_one_vector_core(scope: Op) -> bool:
    """On some chips an unsplit queue joins the cube core with the first vector core only."""
    unsplit = False
    for op in scope.nested():
        if op.spec.fact(LaunchQuery) in (LaunchQuery.SUBBLOCK_INDEX, LaunchQuery.SUBBLOCK_COUNT):
            return False  # the kernel tells the cores apart by itself
        unsplit = unsplit or ("split" in op.spec.attributes and op.attr("split") == 0)
    return unsplit


@contextmanager
def only_on(w: Writer, core: str, scope: Op) -> Iterator[None]:
    w.line(f"#if defined({_MACROS[core]})")
    with ExitStack() as guards:
        if core == "vector":
            # An earlier kernel may have left any mask behind.
            w.line("set_mask_norm();")
            w.line("set_vector_mask(-1, -1);")
            if w.arch.unsplit_queues_reach_one_core and _is_for_one_vector_core(scope):
                guards.enter_context(w.braces("if (get_subblockid() == 0)"))
        yield
    w.line(f"#endif // {_MACROS[core]}")
