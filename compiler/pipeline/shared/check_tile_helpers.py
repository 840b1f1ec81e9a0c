"""A tile helper stands for one tile op: it computes on the tiles it is given, on one core."""

from collections.abc import Iterator

from compiler.analysis.cores import core_of, section_core
from compiler.chip import Arch, CoreKind, Pipe
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, functions
from compiler.dialect.types import Scalar, TileType
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.inline_helpers import is_tile_helper

_TRANSFER_PIPES = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)


def run(module: Op, compilation: Compilation) -> None:
    for helper in filter(is_tile_helper, functions(module)):
        compilation.report(*_faults(helper, compilation.arch))


def _faults(helper: Op, arch: Arch) -> Iterator[Diagnostic]:
    signature = helper.attr("function_type")
    if signature.outputs or not all(isinstance(t, TileType | Scalar) for t in signature.inputs):
        message = f"a tile helper takes tiles and scalars and returns nothing, not {signature}"
        yield helper.finding("signature-mismatch", message)
    cores = set()
    for op in helper.nested():
        if duty := _callers_duty(op, arch):
            message = f"`{op.name}` stands in a tile helper, but {duty} belongs in its caller"
            yield op.finding("misplaced-op", message)
        else:
            cores.add(core_of(op, arch))
    if cores.issuperset(CoreKind):
        message = "this tile helper computes on both kinds of core; make it two helpers"
        yield helper.finding("kernel-kind", message)


def _callers_duty(op: Op, arch: Arch) -> str | None:
    pipe = op.pipe(arch)
    if op.spec.family.startswith(("Synchronisation", "Queue")):
        return "synchronisation"
    if op.spec.allocates_tile:
        return "allocation"
    if section_core(op):
        return "the choice of core"
    if pipe in _TRANSFER_PIPES:
        return "moving data"
    if op.spec.is_call or (op.spec.level == "tile" and pipe in (Pipe.V, Pipe.M)):
        return "each other tile op or call"
    if op.spec.family.startswith("SIMT") and not op.has("callee"):
        return "thread code that is not launched with `pto.simt_launch`"
    return None
