"""Which source `pto.trowexpandadd` and its relatives spread over the rows of the other.

The library decides that when the kernel runs: the source with the valid shape of `dst` is the whole
one. The simulator and both back ends ask here, each with the extents that it knows.
"""

from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES, Arch, ByIsa
from compiler.dialect.types import Shape, TileType, element_of


class Sized(NamedTuple):
    """A tile and its valid shape, in which None is an extent that is not known."""

    type: TileType
    valid: Shape


def block_elements(tile: TileType) -> int:
    """The valid columns that the library expects of a row-major source to spread."""
    return BLOCK_BYTES // element_of(tile).bytes


def _is_whole(source: Sized, dst: Sized) -> bool | None:
    for have, most, wanted in zip(source.valid, source.type.shape, dst.valid, strict=True):
        if wanted is not None and (wanted > most or have not in (None, wanted)):
            return False
    return None if None in (*source.valid, *dst.valid) else True


def spreads_src0(src0: Sized, src1: Sized, dst: Sized) -> bool | None:
    """Whether `src0` is the source to spread; None if that depends on an unknown extent."""
    if src0.type.layout != src1.type.layout:
        return src0.type.layout == "DN"
    first, second = _is_whole(src0, dst), _is_whole(src1, dst)
    if first or second is False:
        return False
    return True if first is False and second else None


def library_misreading(src0: Sized, src1: Sized, dst: Sized, arch: Arch) -> str | None:
    """What the C++ library is sure to read wrongly, since it checks that only in debug builds."""
    is_swapped = spreads_src0(src0, src1, dst)
    if is_swapped is None or 0 in dst.valid:
        return None
    (whole, whole_name), (narrow, name) = [(src0, "src0"), (src1, "src1")][
        :: -1 if is_swapped else 1
    ]
    if not is_swapped and _is_whole(src0, dst) is False:
        return "it spreads `src0` whenever that has another valid shape than `dst`"
    assumes_shapes = ByIsa(a2a3=False, a5=True)[arch.isa]
    if is_swapped and assumes_shapes and _is_whole(src0, dst):
        return "it spreads `src1` whenever `src0` has the valid shape of `dst`"
    block, is_column = block_elements(dst.type), narrow.type.layout == "DN"
    if not is_column and (narrow.valid[1] or block) < min(dst.valid[1] or block, block):
        return f"it repeats {block} elements of each row of `{name}`, which has {narrow.valid[1]}"
    if not assumes_shapes or dst.valid[0] == 1 or dst.type.rows == 1:
        return None
    if narrow.type.cols != (cols := 1 if is_column else block):
        return f"it steps through `{name}` as if that tile had {cols} columns"
    is_flat = dst.type.valid[1] == dst.type.cols < REGISTER_BYTES // element_of(dst.type).bytes
    if is_flat and whole.type.cols != dst.type.cols:
        return f"it steps through `{whole_name}` as if that tile had {dst.type.cols} columns"
    return None
