"""How each op is written in C++, one file per family."""

from compiler.emit.cpp.ops import (
    arithmetic,
    branches,
    communication,
    control_flow,
    convolution,
    cube,
    memrefs,
    movement,
    queues,
    scalars,
    synchronisation,
    tiles,
    vector,
    views,
)
from compiler.emit.cpp.writer import Emit

EMITTERS: dict[str, Emit] = {
    **arithmetic.EMITTERS,
    **branches.EMITTERS,
    **communication.EMITTERS,
    **control_flow.EMITTERS,
    **convolution.EMITTERS,
    **cube.EMITTERS,
    **memrefs.EMITTERS,
    **movement.EMITTERS,
    **queues.EMITTERS,
    **scalars.EMITTERS,
    **synchronisation.EMITTERS,
    **tiles.EMITTERS,
    **vector.EMITTERS,
    **views.EMITTERS,
}
