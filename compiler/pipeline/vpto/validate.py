"""Checks that what leaves the VPTO back end is something that the hardware can run."""

from collections.abc import Iterator

from compiler.analysis.value_flow import vector_scope_around
from compiler.chip import MOST_THREADS, Arch
from compiler.diagnostics import CompileError, Diagnostic
from compiler.dialect.attributes import IntAttr
from compiler.dialect.interfaces.views import Measures, Reinterprets
from compiler.dialect.ir import Op, owner
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.types import (
    I32,
    MaskType,
    MultiTileType,
    RegisterType,
    TileType,
    Type,
    ViewType,
    VmiMaskType,
    VmiVectorType,
    element_of,
)
from compiler.dialect.vpto.instructions import MaskedLanes
from compiler.pipeline.manager import Compilation
from compiler.targets import VPTO_ARCH

_HIGH_LEVEL = TileType | MultiTileType | ViewType | VmiVectorType | VmiMaskType
_THREAD_LIMITS = {"pto.simt_max_threads": MOST_THREADS, "pto.simt_max_regs": 128}
_PACKING_STORES = ("PK", "MRG")  # their masks count the lanes before packing


def run(module: Op, compilation: Compilation) -> None:
    ops = module.nested()
    for op in ops:
        if not compilation.arch.has_vector_registers and _makes_register(op):
            raise lacks_registers(op, compilation.arch)
        compilation.report(*_faults(op))
    if leftovers := list(filter(_is_left_over, ops)):
        # The ops that only make tiles and views are left because of one that uses them.
        culprit = next((op for op in leftovers if not op.results), leftovers[-1])
        raise culprit.unsupported("in the VPTO back end")


def lacks_registers(op: Op, arch: Arch) -> CompileError:
    return op.unsupported(
        f"as VPTO for {arch.label}, which has no vector registers; pass "
        f"`--pto-arch={VPTO_ARCH.name}`, or compile tile ops with `--pto-backend=emitc`"
    )


def _makes_register(op: Op) -> bool:
    return any(isinstance(result.type, RegisterType | MaskType) for result in op.results)


def _is_left_over(op: Op) -> bool:
    is_query = isinstance(op.spec.view, Reinterprets | Measures)
    tile = op.operands[0] if is_query and op.operands else None
    if tile and isinstance(tile.type, TileType) and owner(tile).spec.is_function:
        return False  # only the caller knows the address and the extents of a function's tile
    return any(isinstance(value.type, _HIGH_LEVEL) for value in (*op.operands, *op.results))


def _faults(op: Op) -> Iterator[Diagnostic]:
    if op.spec.level == "vpto" and (masked := op.spec.fact(MaskedLanes)):
        yield from _mask_faults(op, op[masked.role].type)
    elif op.spec.is_vector_scope and (outer := vector_scope_around(op)):
        yield op.finding("vector-scope", "vector scopes do not nest", (outer, "one starts here"))
    elif op.spec.is_function:
        yield from _thread_limit_faults(op)
    elif op.name == "pto.store_vfsimt_info" and any(f.has(SIMT_ENTRY) for f in op.ancestors()):
        yield op.finding("misplaced-op", f"`{op.name}` belongs in the caller of a SIMT function")
    elif op.spec.is_constant and element_of(op.result.type).is_low_precision:
        message = f"there are no {op.result.type} constants; make the value with `pto.ftof`"
        yield op.finding("element-type", message)


def _mask_faults(op: Op, leader: Type) -> Iterator[Diagnostic]:
    lane = leader if isinstance(leader, MaskType) else element_of(leader)
    is_free = lane.bits not in (8, 16, 32) or getattr(lane, "is_low_precision", False)
    if is_free or (op.attr("dist") or "").startswith(_PACKING_STORES):
        return
    types = (value.type for value in (*op.operands, *op.results))
    if wrong := next((t for t in types if isinstance(t, MaskType) and t.bits != lane.bits), None):
        message = f"`{op.name}` works on {leader}, so it needs {MaskType(lane.bits)}, not {wrong}"
        yield op.finding("mask-granularity", message)


def _thread_limit_faults(function: Op) -> Iterator[Diagnostic]:
    for name, most in _THREAD_LIMITS.items():
        limit = function.attributes.get(name)
        if limit is None:
            continue
        if not (isinstance(limit, IntAttr) and limit.type == I32 and 1 <= limit.value <= most):
            message = f"`{name}` is {limit}, but must be an i32 from 1 to {most}"
            yield function.finding("attribute-value", message)
        elif not function.has(SIMT_ENTRY):
            message = f"`{name}` belongs on a function that is marked `{SIMT_ENTRY}`"
            yield function.finding("attribute-value", message)
