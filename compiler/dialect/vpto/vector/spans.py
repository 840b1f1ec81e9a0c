"""The bytes of UB that each load or store of a register spans, and how they must be aligned."""

from collections.abc import Callable, Iterator, Mapping

from compiler.chip import BLOCK_BYTES, REGISTER_BLOCKS, REGISTER_BYTES, SORTED_RUN
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import Given, Misfit, overflow
from compiler.dialect.interfaces.reaches import (
    Bursts,
    BurstsOf,
    Computed,
    OperandNumbers,
    Reach,
    repeated,
    times,
)
from compiler.dialect.types import MaskType
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.rounding import ceil_div

Reaches = Mapping[str, Reach]
_MASK_BYTES = REGISTER_BYTES // 8
# By the first word of a `dist`: the bytes that a load takes, for each 256 that it gives.
_LOADED_BYTES = {"US": 128, "UNPK": 128, "UNPK4": 64, "DS": 512, "SPLT2CHN": 512, "SPLT4CHN": 1024}
_PACKINGS = {"PK": 2, "PK4": 4}  # such a store keeps the low end of each lane
_MASK_SPANS = {"US": _MASK_BYTES // 2, "PK": _MASK_BYTES // 2, "DS": 2 * _MASK_BYTES}


def lane_bytes(distribution: str) -> int:
    return int(distribution.rpartition("_B")[2]) // 8


def store_distribution(op: OpLike) -> tuple[str, int, int]:
    """Of a `pto.vsts`: the first word of its `dist`, the bytes of a lane, and those kept."""
    distribution = op.attr("dist") or f"NORM_B{op.element('value').bits}"
    kind, lane = distribution.partition("_")[0], lane_bytes(distribution)
    return kind, lane, lane // _PACKINGS.get(kind, 1)


def _reaches(
    op: OpLike,
    span: int | BurstsOf,
    alignment: int,
    *,
    fills_register: bool = False,
    is_complete: bool = True,
) -> Reaches:
    """`span` counts from the address that the op's `Addressing` gives."""
    address = op.spec.required_fact(Addressing)

    def bursts(op: OpLike, number: OperandNumbers) -> Bursts | None:
        offset = number(address.offset or "") if address.adds_offset(op) else 0
        found = Bursts(0, span) if isinstance(span, int) else span(op, number)
        if offset is None or found is None:
            return None
        return found._replace(offset=address.distance(op, offset))

    return {address.base: Computed(bursts, alignment, fills_register, is_complete)}


def _active_bytes(op: OpLike, number: OperandNumbers) -> int | None:
    """Those of a register that its mask covers."""
    return times(number("mask"), op.type_of("mask", MaskType).bits // 8)


def load(op: OpLike) -> Reaches:
    distribution = op.attr("dist") or "NORM"
    kind = distribution.partition("_")[0]
    if distribution == "BRC_BLK":
        size = BLOCK_BYTES
    elif kind in ("BRC", "E2B"):
        size = lane_bytes(distribution) * (REGISTER_BLOCKS if kind == "E2B" else 1)
    else:
        size = _LOADED_BYTES.get(kind, REGISTER_BYTES)
    return _reaches(op, size, min(size, BLOCK_BYTES), fills_register=kind != "BRC")


def pair_load(op: OpLike) -> Reaches:
    return _reaches(op, 2 * REGISTER_BYTES, BLOCK_BYTES, fills_register=True)


def unaligned_load(op: OpLike) -> Reaches:
    return _reaches(op, REGISTER_BYTES, 1, fills_register=True)


def _stored_lanes(op: OpLike, number: OperandNumbers) -> Bursts:
    _, lane, kept = store_distribution(op)
    active = _active_bytes(op, number)
    return Bursts(0, kept if active is None else ceil_div(active, lane) * kept)


def store(op: OpLike) -> Reaches:
    kind, lane, _ = store_distribution(op)
    if kind == "1PT":
        return _reaches(op, lane, lane)
    mask = op.type_of("mask", MaskType)
    if kind.startswith("MRG") or mask.bits > 8 * lane:  # the lanes are not a prefix
        return _reaches(op, 1, BLOCK_BYTES, is_complete=False)
    return _reaches(op, _stored_lanes, BLOCK_BYTES)


def pair_store(op: OpLike) -> Reaches:
    """The chip ignores the mask."""
    return _reaches(op, 2 * REGISTER_BYTES, BLOCK_BYTES)


def strided_blocks(active: int | None, block_stride: int | None) -> Bursts:
    """The whole blocks among so many leading bytes of a register, or else the part of the first."""
    if active is None or active < BLOCK_BYTES:
        return repeated(active)
    pitch = None if block_stride is None else block_stride % 2**16 * BLOCK_BYTES
    return repeated(BLOCK_BYTES, (active // BLOCK_BYTES, pitch))


def by_blocks(op: OpLike) -> Reaches:
    def span(op: OpLike, number: OperandNumbers) -> Bursts:
        return strided_blocks(_active_bytes(op, number), number("block_stride"))

    return _reaches(op, span, BLOCK_BYTES)


def by_offsets(op: OpLike) -> Reaches:
    """A gather or scatter surely touches nothing, but its base is still that of an element."""
    return _reaches(op, 0, max(op.element(op.spec.required_fact(Addressing).base).bytes, 1))


def of_mask(op: OpLike) -> Reaches:
    size = _MASK_SPANS.get(op.attr("dist"), _MASK_BYTES)
    return _reaches(op, size, min(size, BLOCK_BYTES), fills_register=op.has("source"))


def of_size(size: int) -> Callable[[OpLike], Reaches]:
    """For an access of so many bytes, at a multiple of that."""
    return lambda op: _reaches(op, size, size)


def appended_lanes(op: OpLike) -> Reaches:
    """Those of the last block reach UB only with a later op of the stream."""
    size = op.element("base").bytes
    return _reaches(op, lambda _, number: repeated(times(number("offset"), size)), 1)


def appended_mask(op: OpLike) -> Reaches:
    return _reaches(op, _MASK_BYTES // op.element("base").bytes, 1)


def appends_one_register(op: OpLike, given: Given) -> Iterator[Misfit]:
    most = REGISTER_BYTES // max(op.element("base").bytes, 1)
    yield from overflow("offset", "the number of lanes", given.number("offset"), most)


def sorted_runs(op: OpLike) -> Reaches:
    """Each score has an index of 4 bytes, and the two become a record of 8."""

    def runs_of(size: int) -> Computed:
        return Computed(
            lambda _, number: repeated(times(number("repeat_times"), SORTED_RUN * size))
        )

    sizes = {"source": op.element("source").bytes, "indices": 4, "destination": 8}
    return {role: runs_of(size) for role, size in sizes.items()}
