"""Filling vectors, and moving values between lanes."""

from compiler.dialect import types
from compiler.dialect.fields import vmi_type
from compiler.dialect.kinds import ANY, NUMBER, VMI_MASK, VMI_VECTOR
from compiler.dialect.properties import INT64, choice, integers
from compiler.dialect.rules import (
    POSITIVE,
    attribute_in,
    describe,
    element_types,
    given,
    is_element_of,
    of_kind,
    same_element,
    same_element_size,
    same_lanes,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import VmiLayout, lane_count
from compiler.dialect.vmi.layouts import Generator, lanes_per_register
from compiler.dialect.vmi.rules import (
    DENSE_VALUE,
    INTEGERS,
    PMODE,
    alike,
    contiguous,
    dense,
    fills_result,
    laid_out_together,
    lanes_in,
    masks_fit,
    one_lane_per_group,
    splits_into_groups,
)
from compiler.dialect.vmi.signatures import PURE, VECTOR_UNIT, taking
from compiler.wording import counted


def _groups_align_with_registers(op: Site) -> Faults:
    groups, result = op.number("group"), vmi_type(op["result"])
    size, register = result.lanes // groups, lanes_per_register(result)
    if groups > 1 and size % register and register % size:
        message = (
            f"each group has {size} lanes, but that must divide, or be a multiple of, "
            f"the {register} lanes of a register"
        )
        yield Fault("lane-count", message, "group")


def _repeats_groups(source: str, groups: str) -> list[Rule]:
    return [
        splits_into_groups("result", groups),
        one_lane_per_group(source, groups),
        same_element(f"{source} result"),
        dense("result"),
    ]


def _indices_pick_lanes(op: Site) -> Faults:
    indices, source, lanes = op.attr("indices"), op["source"], op.lanes("result")
    if len(indices) != lanes:
        message = f"the result has {counted(lanes, 'lane')}, but `indices` lists {len(indices)}"
        yield Fault("lane-count", f"{message}; each lane needs one", "indices")
    elif outside := [index for index in indices if not 0 <= index < lane_count(source.type)]:
        message = f"`indices` holds {outside[0]}, but {describe('source', source)} has lanes 0 to"
        yield Fault("attribute-value", f"{message} {lane_count(source.type) - 1}", "indices")


def _channels_make_up(whole: str, channels: str) -> list[Rule]:
    def counts(op: Site) -> Faults:
        count, lanes = len(op.all(channels)), op.lanes(whole)
        if count < 2:
            yield Fault("operand-count", f"`{op.name}` needs 2 or more channels, but has {count}")
        elif lanes != count * (length := op.lanes(channels)):
            message = f"{describe(whole, op[whole])} has {counted(lanes, 'lane')}, but {count}"
            yield Fault(
                "lane-count", f"{message} channels of {length} make {count * length}", whole
            )

    def layout(op: Site) -> Faults:
        count, found = len(op.all(channels)), vmi_type(op[whole]).layout
        split = VmiLayout("deinterleaved", count)
        if found and count in (2, 4) and found.kind != "contiguous" and found != split:
            message = f"{describe(whole, op[whole])} is laid out as {found}, but {count} channels"
            yield Fault("vmi-layout", f"{message} need a contiguous layout or {split}", whole)

    both = f"{whole} {channels}"
    return [
        same_lanes(channels),
        counts,
        same_element(both),
        laid_out_together(both),
        contiguous(channels),
        layout,
    ]


FILLS = PURE.family("Filling vectors")
FILLS.op(
    "constant",
    "Makes a vector from a dense list of values.",
    attributes=DENSE_VALUE,
    rules=[fills_result(lambda op: op.element("result"))],
    facts=[Generator()],
)

_REPEATS_ONE_VALUE = when(
    lambda op: VMI_VECTOR.accepts(op["value"].type),
    lanes_in("value", 1),
    same_element("value result"),
    otherwise=[is_element_of("value", "result")],
)
BROADCASTS = taking(FILLS, value=ANY)
BROADCASTS.op(
    "broadcast",
    "Repeats a scalar, or a one-lane vector, in every lane.",
    rules=[_REPEATS_ONE_VALUE],
)
BROADCASTS.op(
    "vbrc",
    "Repeats a scalar or one lane in every lane; with `group`, each lane over its own group.",
    attributes={"group": INT64.optional},
    rules=[
        given(
            "group",
            of_kind("value", VMI_VECTOR),
            *_repeats_groups("value", "group"),
            otherwise=[_REPEATS_ONE_VALUE],
        )
    ],
    facts=[Generator()],
)
taking(VECTOR_UNIT.family("Filling vectors"), source=VMI_VECTOR).op(
    "group_broadcast",
    "Repeats each lane of `source` over its own group of the result's lanes.",
    attributes={"num_groups": INT64},
    rules=_repeats_groups("source", "num_groups"),
)

RAMPS = taking(FILLS, base=NUMBER).family(
    attributes={"order": choice("ASC DESC").optional},
    rules=[
        element_types("result", f"f16 f32 {INTEGERS}"),
        is_element_of("base", "result", or_signless=True),
    ],
)
_RESTARTS = [splits_into_groups("result", "group"), _groups_align_with_registers]
RAMPS.op("iota", "Counts up or down from `base`, by one in each lane.")
RAMPS.op(
    "vci",
    "Counts up or down from `base`, by one in each lane; with `group`, anew in each group.",
    attributes={"group": INT64.optional},
    rules=[given("group", *_RESTARTS)],
    facts=[Generator()],
)
RAMPS.op(
    "group_iota",
    "Counts up or down from `base`, anew in each group of lanes.",
    attributes={"group": INT64},
    rules=[attribute_in("group", POSITIVE[1:]), *_RESTARTS, contiguous("result")],
)

MOVES = VECTOR_UNIT.family("Rearranging lanes")
PERMUTATIONS = PURE.family(
    "Rearranging lanes", rules=[same_element("source result"), laid_out_together("source result")]
)
PERMUTATIONS.op(
    "shuffle",
    "Takes each lane from the lane of `source` that a constant list names.",
    operands={"source": VMI_VECTOR},
    attributes={"indices": integers(types.I64)},
    syntax="$source[$indices] {attrs} : !* -> !result",
    rules=[_indices_pick_lanes],
)
taking(PERMUTATIONS, source=VMI_VECTOR, index=VMI_VECTOR).op(
    "vselr",
    "Takes each lane from the lane of `source` that `index` names.",
    rules=[
        same_lanes("index result"),
        element_types("index", INTEGERS),
        same_element_size("source index"),
        when(lambda op: vmi_type(op["index"]).layout, laid_out_together("source index")),
    ],
)

_FOUR = "lhs rhs low high"
PAIRS = MOVES.family(
    results={"low": VMI_VECTOR, "high": VMI_VECTOR},
    attributes=PMODE,
    rules=[
        same_lanes(_FOUR),
        same_element(_FOUR),
        laid_out_together(_FOUR),
        masks_fit("mask", "lhs"),
    ],
)
INTERLEAVING = taking(PAIRS, lhs=VMI_VECTOR, rhs=VMI_VECTOR, mask=VMI_MASK)
INTERLEAVING.op(
    "vintlv", "Alternates the lanes of two vectors; gives both halves, with inactive lanes zero."
)
INTERLEAVING.op(
    "vdintlv", "Joins two vectors; gives the even and the odd lanes, with inactive lanes zero."
)

taking(MOVES, source=VMI_VECTOR, mask=VMI_MASK).op(
    "compress",
    "Moves the active lanes to the front, in order.",
    rules=[alike("source result"), masks_fit("mask", "source")],
)
taking(MOVES, mask=VMI_MASK).op(
    "active_prefix_index",
    "Counts, for each lane, the active lanes before it.",
    rules=[element_types("result", "i8 i16 i32"), masks_fit("mask", "result")],
)
MOVES.op(
    "channel_split",
    "Deals the lanes of a vector out to the results in turn.",
    operands={"source": VMI_VECTOR},
    results={"results": VMI_VECTOR.variadic},
    rules=_channels_make_up("source", "results"),
)
MOVES.op(
    "channel_merge",
    "Takes one lane from each input in turn, to make one long vector.",
    operands={"inputs": VMI_VECTOR.variadic},
    rules=_channels_make_up("result", "inputs"),
)
