"""Loads and stores between the unified buffer and logical vectors. Offsets count elements."""

from functools import partial

from compiler.chip import Space
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import BUFFER, I16, INDEX, VMI_MASK, VMI_VECTOR
from compiler.dialect.properties import INT64, choice
from compiler.dialect.rules import (
    all_of,
    attribute_in,
    changed_in,
    element_types,
    forbids,
    given,
    in_space,
    needs,
    same_element,
    same_lanes,
    together,
    unless,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import Counterpart
from compiler.dialect.vmi.rules import (
    PMODE,
    alike,
    contiguous,
    dense,
    masks_fit,
    one_lane_per_group,
    same_layout,
    splits_into_groups,
)
from compiler.dialect.vmi.signatures import VECTOR_UNIT, taking
from compiler.dialect.vmi.spans import from_offset
from compiler.dialect.vpto.instructions import MaskedLanes
from compiler.dialect.vpto.signatures import typed, values, with_offset_type
from compiler.versions import removed_in
from compiler.wording import counted

_FROM = {"source": BUFFER.read, "offset": INDEX}
_TO = {"destination": BUFFER.write, "offset": INDEX}
_OLDER = removed_in("0.70")
_BLOCK_STRIDES = {"block_stride": I16, "repeat_stride": I16.optional.during(_OLDER)}
_OPTIONAL_STRIDES = {"stride": INDEX.optional, **_BLOCK_STRIDES, "block_stride": I16.optional}
_STRIDE_LISTS = ("block_stride repeat_stride", "block_stride")
_REPEAT_STRIDE = all_of(
    given("repeat_stride", needs("block_stride", "before `repeat_stride`")),
    changed_in("0.70", old=[together("block_stride repeat_stride")]),
)
# A store never touches an inactive lane. Newer releases ignore `pmode`, and PyPTO writes "merge".
_IDLE_PMODE = changed_in("0.70", old=[attribute_in("pmode", ["zero"])])
_NUM_GROUPS = {"num_groups": INT64}
_INDEX_TYPES = "i16 ui16 i32 ui32"


def _without_pmode(op: OpLike) -> Counterpart | None:
    return Counterpart(op.spec.name, {}, {"pmode": None}) if op.has("pmode") else None


def _vector_count(vectors: str) -> Rule:
    def rule(op: Site) -> Faults:
        found, paired = len(op.all(vectors)), op.attr("dist_mode") == "dintlv"
        if found != (2 if paired else 1):
            wanted = "2 with" if paired else "1, or 2 with"
            message = f"`{op.name}` has {counted(found, 'vector')}, but needs {wanted}"
            yield Fault("operand-count", f'{message} `dist_mode = "dintlv"`')

    return rule


def _one_access_pattern(vectors: str) -> list[Rule]:
    """`vload` and `vstore` go by groups with a stride, by block strides, or by `dist_mode`."""
    return [
        together("group stride"),
        _REPEAT_STRIDE,
        given("block_stride", forbids("dist_mode", "with block strides")),
        when(
            lambda op: op.has("group") and op.attr("dist_mode") != "brc",
            forbids("dist_mode", "with `group`"),
        ),
        _vector_count(vectors),
        splits_into_groups(vectors, "group"),
        where("dist_mode", "dintlv", contiguous(vectors)),
    ]


def _stores_low_bytes(op: Site, value: str) -> bool:
    """A store by groups can narrow 32-bit integers to bytes."""
    pair = op.element(value), op.element("destination")
    return [element.bits for element in pair if element.is_integer] == [32, 8]


def _indexes(indices: str, vector: str) -> list[Rule]:
    return [
        element_types(indices, _INDEX_TYPES),
        same_lanes(f"{vector} {indices}"),
        same_layout(f"{vector} {indices}"),
    ]


def _gathers_by(indices: str) -> list[Rule]:
    return [
        *_indexes(indices, "result"),
        when(lambda op: op.element(indices).bits == 16, element_types("result", "ui16")),
    ]


VECTOR_UNIT.family("Loads").op(
    "vload",
    "Loads a vector: from consecutive elements, by groups or blocks with a stride, or as "
    "`dist_mode` says (`brc` repeats one element, `unpack` widens, `dintlv` splits even from odd).",
    reaches=from_offset,
    operands={**_FROM, **_OPTIONAL_STRIDES},
    results={"results": VMI_VECTOR.variadic},
    attributes={
        "dist_mode": choice("continuous unpack dintlv brc").optional.during(_OLDER),
        "group": INT64.optional,
        **PMODE,
    },
    syntax=with_offset_type(
        "source",
        "$source[$offset], $block_stride {attrs} ~lacking(group) : !source -> !results",
        "$source[$offset][?, $block_stride, $repeat_stride |, $stride ?] {attrs}"
        " : !source -> !results",
    ),
    rules=[
        *_one_access_pattern("results"),
        when(lambda op: op.attr("dist_mode") != "unpack", same_element("source results")),
    ],
)

LOADS = VECTOR_UNIT.family(
    "Loads",
    operands=_FROM,
    reaches=from_offset,
    rules=[in_space("source", Space.VEC), same_element("source result low")],
)
LOADS.op(
    "load",
    "Loads consecutive elements.",
    syntax=with_offset_type("source", "$source[$offset] {attrs} : !source -> !result"),
)
LOADS.op(
    "deinterleave_load",
    "Loads consecutive elements: the even ones into `low` and the odd ones into `high`.",
    results={"low": VMI_VECTOR, "high": VMI_VECTOR},
    syntax=with_offset_type("source", "$source[$offset] {attrs} : !source -> !low, !high"),
    rules=[alike("low high"), contiguous("low")],
)

GROUP_LOADS = LOADS.family(
    attributes=_NUM_GROUPS, rules=[splits_into_groups("result", "num_groups")]
)
GROUP_LOADS.op(
    "group_load",
    "Loads each group of lanes from its own row; rows start `row_stride` elements apart.",
    operands={**_FROM, "row_stride": INDEX},
    syntax=with_offset_type("source", "$source[$offset], $row_stride {attrs} : !source -> !result"),
)
GROUP_VALUE_LOADS = GROUP_LOADS.family(
    operands={**_FROM, "source_group_stride": INDEX},
    syntax=with_offset_type(
        "source", "$source[$offset], $source_group_stride {attrs} : !source -> !result"
    ),
)
GROUP_VALUE_LOADS.op(
    "group_slot_load",
    "Loads one element for each group, `source_group_stride` elements apart.",
    rules=[one_lane_per_group("result", "num_groups")],
)
GROUP_VALUE_LOADS.op(
    "group_broadcast_load",
    "Loads one element for each group, and repeats it over that group's lanes.",
    reaches=partial(from_offset, is_broadcast=True),
    rules=[dense("result")],
)

MASKED_LOADS = LOADS.family(rules=[alike("passthru result"), masks_fit("mask", "result")])
MASKED_LOADS.op(
    "stride_load",
    "Loads 32-byte blocks that start `block_stride` blocks apart.",
    operands={**_FROM, **_BLOCK_STRIDES, "mask": VMI_MASK},
    syntax=with_offset_type(
        "source",
        *(
            f"$source[$offset], {values(strides)}, $mask {{attrs}}"
            f" : !source, {typed(strides)}, !mask -> !result"
            for strides in _STRIDE_LISTS
        ),
    ),
    rules=[_REPEAT_STRIDE],
)
PASSING_LOADS = MASKED_LOADS.family(
    operands={**_FROM, "mask": VMI_MASK, "passthru": VMI_VECTOR},
    syntax=with_offset_type(
        "source",
        "$source[$offset], $mask, $passthru {attrs} : !source, !mask, !passthru -> !result",
    ),
)
PASSING_LOADS.op(
    "masked_load", "Loads each active lane from its own place; the others come from `passthru`."
)
PASSING_LOADS.op(
    "expand_load",
    "Loads consecutive elements into the active lanes; the others come from `passthru`.",
)
MASKED_LOADS.op(
    "gather",
    "Loads each active lane from the element that it indexes; the others come from `passthru`.",
    operands={
        "source": BUFFER.read,
        "indices": VMI_VECTOR,
        "mask": VMI_MASK,
        "passthru": VMI_VECTOR,
    },
    syntax="$source[$indices], $mask, $passthru {attrs} : !* -> !result",
    rules=_gathers_by("indices"),
)
GATHERS = taking(MASKED_LOADS, source=BUFFER.read, offsets=VMI_VECTOR, mask=VMI_MASK).family(
    attributes=PMODE
)
GATHERS.op(
    "vgather",
    "Loads each active lane from the element that its offset names.",
    rules=_gathers_by("offsets"),
    facts=[MaskedLanes("result")],
)
GATHERS.op(
    "vgatherb",
    "Gathers the active lanes from offsets that count bytes.",
    rules=[element_types("offsets", _INDEX_TYPES)],
    facts=[MaskedLanes("result")],
)

ANY_STORE = VECTOR_UNIT.family("Stores", reaches=from_offset, results={})
_VALUES_TO = "$values, $destination[$offset]"
_BY_BLOCKS = "[?, $block_stride, $repeat_stride ?]"
ANY_STORE.op(
    "vstore",
    "Stores a vector: to consecutive elements, by groups or blocks with a stride, or two vectors "
    'interleaved (`dist_mode = "dintlv"`).',
    operands={
        "values": VMI_VECTOR.variadic,
        **_TO,
        **_OPTIONAL_STRIDES,
        "mask": VMI_MASK.optional,
    },
    attributes={
        "dist_mode": choice("continuous dintlv").optional.during(_OLDER),
        "group": INT64.optional,
        **PMODE,
    },
    syntax=with_offset_type(
        "destination",
        f"{_VALUES_TO}{_BY_BLOCKS} {{attrs}} : !values, !destination",
        f"{_VALUES_TO}, $block_stride {{attrs}} ~lacking(group) : !values, !destination",
        f"{_VALUES_TO}, $stride {{attrs}} : !values, !destination",
        f"{_VALUES_TO}{_BY_BLOCKS}, $mask {{attrs}} : !values, !destination, !mask",
        f"{_VALUES_TO}, $block_stride, $mask {{attrs}} : !values, !destination, !mask",
    ),
    rules=[
        given("group", forbids("mask", "with `group`")),
        *_one_access_pattern("values"),
        alike("values"),
        unless(
            lambda op: op.has("group") and _stores_low_bytes(op, "values"),
            same_element("destination values"),
        ),
        masks_fit("mask", "values"),
        _IDLE_PMODE,
    ],
    counterpart=_without_pmode,
)

UB_STORES = ANY_STORE.family(rules=[in_space("destination", Space.VEC)])
UB_STORES.op(
    "group_store",
    "Stores each group of lanes to its own row; rows start `row_stride` elements apart.",
    operands={"value": VMI_VECTOR, **_TO, "row_stride": INDEX},
    attributes=_NUM_GROUPS,
    syntax=with_offset_type(
        "destination", "$value, $destination[$offset], $row_stride {attrs} : !value, !destination"
    ),
    rules=[
        unless(lambda op: _stores_low_bytes(op, "value"), same_element("destination value")),
        splits_into_groups("value", "num_groups"),
    ],
)

STORES = UB_STORES.family(rules=[same_element("destination value low")])
STORES.op(
    "store",
    "Stores a vector to consecutive elements.",
    operands={"value": VMI_VECTOR, **_TO},
    syntax=with_offset_type(
        "destination", "$value, $destination[$offset] {attrs} : !value, !destination"
    ),
)
STORES.op(
    "interleave_store",
    "Stores `low` to the even elements and `high` to the odd ones.",
    operands={"low": VMI_VECTOR, "high": VMI_VECTOR, **_TO},
    syntax=with_offset_type(
        "destination", "$low, $high, $destination[$offset] {attrs} : !low, !high, !destination"
    ),
    rules=[alike("low high"), contiguous("low")],
)

MASKED_STORES = STORES.family(
    operands={"value": VMI_VECTOR, **_TO, "mask": VMI_MASK},
    syntax=with_offset_type(
        "destination", "$value, $destination[$offset], $mask {attrs} : !value, !destination, !mask"
    ),
    rules=[masks_fit("mask", "value")],
)
MASKED_STORES.op("masked_store", "Stores each active lane to its own place.")
MASKED_STORES.op("compress_store", "Stores the active lanes to consecutive elements.")
MASKED_STORES.op(
    "stride_store",
    "Stores the active lanes in 32-byte blocks that start `block_stride` blocks apart.",
    operands={"value": VMI_VECTOR, **_TO, **_BLOCK_STRIDES, "mask": VMI_MASK},
    syntax=with_offset_type(
        "destination",
        *(
            f"$value, $destination[$offset], {values(strides)}, $mask {{attrs}}"
            f" : !value, !destination, {typed(strides)}, !mask"
            for strides in _STRIDE_LISTS
        ),
    ),
    rules=[_REPEAT_STRIDE],
)
MASKED_STORES.op(
    "vsstb",
    "Stores the active lanes in 32-byte blocks that start `block_stride` blocks apart, with no "
    "repeat stride.",
    operands={"value": VMI_VECTOR, **_TO, "block_stride": I16, "mask": VMI_MASK},
    attributes=PMODE,
    rules=[_IDLE_PMODE],
    counterpart=_without_pmode,
    syntax=with_offset_type(
        "destination",
        "$value, $destination[$offset], $block_stride, $mask {attrs} : !value, !destination, !mask",
    ),
)
_SCATTERED = {"value": VMI_VECTOR, "destination": BUFFER.write}
MASKED_STORES.op(
    "scatter",
    "Stores each active lane to the element that it indexes.",
    operands={**_SCATTERED, "indices": VMI_VECTOR, "mask": VMI_MASK},
    syntax="$value, $destination[$indices], $mask {attrs} : !*",
    rules=_indexes("indices", "value"),
)
MASKED_STORES.op(
    "vscatter",
    "Stores each active lane to the element that its offset names.",
    operands={**_SCATTERED, "offsets": VMI_VECTOR, "mask": VMI_MASK},
    attributes=PMODE,
    syntax="$value, $destination, $offsets, $mask {attrs} : !*",
    rules=_indexes("offsets", "value"),
)
