"""How each op is lowered, by family."""

from compiler.emit.llvm.lowering import Lower
from compiler.emit.llvm.ops import (
    arithmetic,
    calls,
    control,
    control_flow,
    conversions,
    cube,
    dma,
    masks,
    scalar_memory,
    simt,
    synchronisation,
    ub,
    vector,
    vector_memory,
)

LOWERINGS: dict[str, Lower] = {
    **arithmetic.LOWERINGS,
    **calls.LOWERINGS,
    **control.LOWERINGS,
    **control_flow.LOWERINGS,
    **conversions.LOWERINGS,
    **cube.LOWERINGS,
    **dma.LOWERINGS,
    **masks.LOWERINGS,
    **scalar_memory.LOWERINGS,
    **simt.LOWERINGS,
    **synchronisation.LOWERINGS,
    **ub.LOWERINGS,
    **vector.LOWERINGS,
    **vector_memory.LOWERINGS,
}
