"""The bytes of UB that each load or store of a logical vector spans."""

from collections.abc import Mapping

from compiler.chip import BLOCK_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import (
    Bursts,
    Computed,
    OperandNumbers,
    Reach,
    repeated,
    times,
)
from compiler.dialect.types import VmiVectorType
from compiler.dialect.vpto.vector.spans import strided_blocks

_GROUP_STRIDES = ("stride", "row_stride", "source_group_stride")


def _span(op: OpLike, number: OperandNumbers, size: int, is_broadcast: bool) -> Bursts | None:
    named = (*op.spec.results, *op.spec.operands)
    types = (value.type for name in named if name != "passthru" for value in op.all(name))
    vectors = [type for type in types if isinstance(type, VmiVectorType)]
    active = number("mask") if op.has("mask") else vectors[0].lanes
    total = times(active, len(vectors) * size)
    if groups := op.attr("group") or op.attr("num_groups"):
        pitch = times(number(next(filter(op.has, _GROUP_STRIDES))), size)
        return repeated(size if is_broadcast else total and total // groups, (groups, pitch))
    if op.has("block_stride"):
        if (first := number("repeat_stride") if op.has("repeat_stride") else 0) is None:
            return None
        blocks = strided_blocks(total, number("block_stride"))
        return blocks._replace(offset=first % 2**16 * BLOCK_BYTES)
    return repeated(size if is_broadcast else total)


def from_offset(op: OpLike, *, is_broadcast: bool = False) -> Mapping[str, Reach]:
    """No address needs an alignment: the lowering picks the instruction that can take it."""
    if not op.has("offset"):
        return {}  # a gather or a scatter
    base = "source" if op.has("source") else "destination"
    size, is_broadcast = op.element(base).bytes, is_broadcast or op.attr("dist_mode") == "brc"

    def bursts(op: OpLike, number: OperandNumbers) -> Bursts | None:
        offset, span = number("offset"), _span(op, number, size, is_broadcast)
        if offset is None or span is None:
            return None
        return span._replace(offset=span.offset + offset * size)

    is_plain = not any(map(op.has, ("mask", "group", "num_groups", "block_stride")))
    fills_register = base == "source" and is_plain and not is_broadcast
    return {base: Computed(bursts, fills_register=fills_register)}
