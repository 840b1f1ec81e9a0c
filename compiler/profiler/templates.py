"""Times a tile op on a chip with vector registers, by the instructions of its template."""

from dataclasses import replace

from xdsl.ir import Region, SSAValue

from compiler.analysis.buffers import Buffer
from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.concrete import Inputs, RecordingExecutor
from compiler.analysis.execution.traces import Instance, Known, Step
from compiler.analysis.launches import kernel_of
from compiler.chip import REGISTER_BYTES, Arch
from compiler.diagnostics import CompileError
from compiler.dialect.attributes import StringAttr
from compiler.dialect.builder import Builder, create
from compiler.dialect.ir import Op, arguments_of, constant_op, new_block
from compiler.dialect.types import I64, FunctionType, Scalar, TileType
from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Options
from compiler.profiler.registers import runs_on_registers
from compiler.profiler.tracing import Tracer, weighted
from compiler.rounding import round_up

_PASSES = (
    "pto-expand-tile-op",
    "pto-fold-tile-buf-intrinsics",
    "canonicalize",
    "pto-expand-soft-lib",
    "loop-invariant-code-motion",
)


def instructions_of(instance: Instance, arch: Arch) -> list[tuple[Step, float]] | None:
    """What the template runs for these valid shapes; None if the op has no template for them."""
    if not (alone := _alone(instance)):
        return None
    module, function = alone
    module.attributes["pto.target_arch"] = StringAttr(arch.name)
    try:
        Compilation(Options(arch.name, "level3", "vpto"), arch).run(_PASSES, module)
    except CompileError:
        return None
    calls = CallGraph(module)
    tracer = Tracer(RecordingExecutor(calls, arch), kernel_of([function], calls, arch), Inputs())
    (run,) = tracer.slowest([0]).runs
    steps = ((event, weight) for event, weight in weighted(run) if isinstance(event, Step))
    return [(step, weight) for step, weight in steps if runs_on_registers(step.op, arch)] or None


def _alone(instance: Instance) -> tuple[Op, Op] | None:
    """A module whose one function holds only the op, on tiles of the same valid shapes."""
    op = instance.op
    if not all(isinstance(value.type, TileType | Scalar) for value in op.operands):
        return None
    unknown = [v for v in op.operands if isinstance(v.type, Scalar) and not constant_op(v)]
    types = tuple(value.type for value in unknown)
    body = new_block(types)
    builder = Builder(body, op.origin)
    copies: dict[SSAValue, SSAValue] = dict(zip(unknown, arguments_of(body), strict=True))
    address = 0
    for value, known in zip(op.operands, instance.operands, strict=False):
        if isinstance(value.type, TileType):
            tile = replace(value.type, valid=valid_shape(value.type, known))
            at = builder.constant(address, I64)
            copies[value] = builder.value("pto.alloc_tile", addr=at, result=tile)
            address += round_up(tile.bytes, REGISTER_BYTES)
        elif constant := constant_op(value):
            copies[value] = builder.insert(constant.clone_without_regions()).result
    builder.insert(op.clone_without_regions(copies))
    builder.op("func.return")
    module = create("builtin.module", op.origin, regions=[Region(new_block())])
    function = Builder(module.body, op.origin).op(
        "func.func", sym_name="alone", function_type=FunctionType(types, ()), regions=[Region(body)]
    )
    return module, function


def valid_shape(tile: TileType, known: Known) -> tuple[int, int]:
    """An extent that the run does not know is taken to be whole."""
    shape = known.shape if isinstance(known, Buffer) and len(known.shape) == 2 else tile.valid
    rows, cols = (
        whole if extent is None else min(max(int(extent), 0), whole)
        for extent, whole in zip(shape, tile.shape, strict=True)
    )
    return rows, cols
