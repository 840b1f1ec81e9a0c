"""Reductions of a whole vector or of each group of its lanes, and histograms."""

from compiler.dialect.kinds import VMI_MASK, VMI_VECTOR
from compiler.dialect.properties import FLAG, INT64
from compiler.dialect.rules import (
    changed_in,
    element_types,
    given,
    needs,
    require,
    same_element,
    same_lanes,
    when,
)
from compiler.dialect.spec import Trait
from compiler.dialect.types import VmiMaskType
from compiler.dialect.vmi.rules import (
    INTEGERS,
    PMODE,
    computable,
    contiguous,
    dense,
    is_floating,
    lanes_in,
    masks_fit,
    one_lane_per_group,
    same_layout,
    splits_into_groups,
)
from compiler.dialect.vmi.signatures import VECTOR_UNIT, taking
from compiler.dialect.vpto.instructions import MaskedLanes

REDUCTIONS = taking(VECTOR_UNIT, source=VMI_VECTOR, mask=VMI_MASK).family(
    "Reductions", rules=[same_element("source result"), masks_fit("mask", "source")]
)
_REASSOC = {"reassoc": FLAG}
_ADDS_IN_PAIRS = when(
    lambda op: is_floating(op.element("source")),
    needs("reassoc", "to sum floats, as the hardware adds them in pairs and not in order"),
)

ANY_TYPE = REDUCTIONS.family(
    attributes={"group": INT64.optional, **PMODE},
    traits=Trait.PURE,
    rules=[
        computable("source"),
        given(
            "group",
            splits_into_groups("source", "group"),
            one_lane_per_group("result", "group"),
            otherwise=[lanes_in("result", 1)],
        ),
        changed_in("0.70", new=[element_types("source", "f16 f32 int16 int32")]),
    ],
)
ANY_TYPE.op(
    "vcadd",
    "Sums the active lanes; with `group`, those of each of that many equal groups.",
    attributes=_REASSOC,
    rules=[_ADDS_IN_PAIRS],
)
ANY_TYPE.op("vcmax", "Finds the largest active lane; with `group`, that of each group.")
ANY_TYPE.op("vcmin", "Finds the smallest active lane; with `group`, that of each group.")

_FLOATS, _INTEGERS = element_types("source", "f16 f32"), element_types("source", INTEGERS)

WHOLE = REDUCTIONS.family(rules=[lanes_in("result", 1)])
WHOLE.op(
    "reduce_addf",
    "Sums the active float lanes.",
    attributes=_REASSOC,
    rules=[_FLOATS, _ADDS_IN_PAIRS],
)
WHOLE.op("reduce_addi", "Sums the active integer lanes.", rules=[element_types("source", "int32")])
WHOLE.op("reduce_maxf", "Finds the largest active float lane.", rules=[_FLOATS])
WHOLE.op("reduce_minf", "Finds the smallest active float lane.", rules=[_FLOATS])
WHOLE.op("reduce_maxi", "Finds the largest active integer lane.", rules=[_INTEGERS])
WHOLE.op("reduce_mini", "Finds the smallest active integer lane.", rules=[_INTEGERS])

GROUPS = REDUCTIONS.family(
    attributes={"num_groups": INT64},
    rules=[
        splits_into_groups("source", "num_groups"),
        one_lane_per_group("result", "num_groups"),
        dense("source"),
    ],
)
GROUPS.op(
    "group_reduce_addf",
    "Sums the active float lanes of each group.",
    attributes=_REASSOC,
    rules=[_FLOATS, _ADDS_IN_PAIRS],
)
GROUPS.op("group_reduce_addi", "Sums the active integer lanes of each group.", rules=[_INTEGERS])
GROUPS.op("group_reduce_maxf", "Finds each group's largest active float.", rules=[_FLOATS])
GROUPS.op("group_reduce_minf", "Finds each group's smallest active float.", rules=[_FLOATS])
GROUPS.op("group_reduce_maxi", "Finds each group's largest active integer.", rules=[_INTEGERS])
GROUPS.op("group_reduce_mini", "Finds each group's smallest active integer.", rules=[_INTEGERS])

HISTOGRAMS = taking(VECTOR_UNIT, acc=VMI_VECTOR, source=VMI_VECTOR, mask=VMI_MASK).family(
    "Histograms",
    rules=[
        element_types("acc result", "i16 ui16"),
        element_types("source", "i8 ui8"),
        lanes_in("acc", 128, 256),
        same_lanes("acc result"),
        same_lanes("source mask"),
        same_layout("acc result"),
        contiguous("acc source mask"),
        require(
            "mask",
            "mask-granularity",
            "b8",
            lambda mask: not mask.layout or mask.bits == 8,
            of=VmiMaskType,
        ),
    ],
    facts=[MaskedLanes("source")],
)
HISTOGRAMS.op("vdhist", "Adds to each bin of `acc` the number of active bytes equal to its index.")
HISTOGRAMS.op("vchist", "Adds to each bin of `acc` the number of active bytes up to its index.")
