"""Ops that combine the lanes of a vector register, and the sorts, which work in memory."""

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.interfaces.encoding import widths
from compiler.dialect.interfaces.reaches import first_byte
from compiler.dialect.kinds import I16, I32, I64, INDEX, MASK, POINTER, REGISTER
from compiler.dialect.rules import changed_in, element_types, in_space, same_element, same_type
from compiler.dialect.site import Site
from compiler.dialect.types import Scalar
from compiler.dialect.vpto.instructions import LaneUse, MaskedLanes
from compiler.dialect.vpto.vector import costs, spans
from compiler.dialect.vpto.vector.rules import (
    ONE_REGISTER,
    VECTOR_UNIT,
    mask_of,
    outside_vector_scope,
    resized,
    result_element,
)

_NUMBERS = element_types("input", "f16 f32 int8 int16 int32")
_NO_BYTES = changed_in("0.70", new=[element_types("input", "f16 f32 int16 int32")])


def _sum_element(op: Site) -> Scalar:
    element = op.element("input")
    return resized(element, min(2 * element.bits, 32)) if element.is_integer else element


REDUCTION = ONE_REGISTER.family("Register reductions")
REDUCTION.op(
    "vcadd",
    "Sums the active lanes into lane 0. Sums of 8- and 16-bit integers are twice as wide.",
    rules=[_NUMBERS, result_element(_sum_element, "for a sum of this input"), _NO_BYTES],
    facts=[MaskedLanes("input"), LaneUse.REDUCED],
    cost=costs.SUM,
)

SAME_TYPE = REDUCTION.family(rules=[same_type("input result")])
EXTREMUM = SAME_TYPE.family(
    rules=[_NO_BYTES], facts=[MaskedLanes("input"), LaneUse.REDUCED], cost=costs.SEARCH
)
EXTREMUM.op("vcmax", "Puts the largest active lane in lane 0, and its index in lane 1.")
EXTREMUM.op("vcmin", "Puts the smallest active lane in lane 0, and its index in lane 1.")
SAME_TYPE.op(
    "vcpadd",
    "Gives the running sums of the active lanes.",
    rules=[element_types("input", "f16 f32")],
)

BY_BLOCK = SAME_TYPE.family(rules=[_NUMBERS], cost=costs.REDUCE_BLOCKS)
BY_BLOCK.op("vcgadd", "Puts the sum of each 32-byte block's active lanes in lanes 0 to 7.")
BY_BLOCK.op("vcgmax", "Puts the largest active lane of each 32-byte block in lanes 0 to 7.")
BY_BLOCK.op("vcgmin", "Puts the smallest active lane of each 32-byte block in lanes 0 to 7.")

MARKING = REDUCTION.family(
    results={"value": REGISTER, "predicate": MASK},
    syntax="$input, $mask {attrs} : !* -> !value, !predicate",
    rules=[same_type("input value"), same_type("mask predicate"), _NUMBERS],
    cost=costs.SEARCH,
)
MARKING.op("vcbmax", "Puts the largest active lane in lane 0, and marks the lanes that equal it.")
MARKING.op("vcbmin", "Puts the smallest active lane in lane 0, and marks the lanes that equal it.")

HISTOGRAM = REDUCTION.family(
    operands={"acc": REGISTER, "source": REGISTER, "mask": MASK, "bin": I32},
    syntax="$acc, $source, $mask, $bin {attrs} : !* -> !result",
    rules=[
        mask_of(8),
        element_types("acc", "int16"),
        element_types("source", "int8"),
        same_type("acc result"),
    ],
)
HISTOGRAM.op(
    "dhistv2",
    "Adds to each of 128 bins the number of active bytes that equal it; `bin` picks which 128.",
)
HISTOGRAM.op(
    "chistv2",
    "Adds to each of 128 bins the number of active bytes up to it; `bin` picks which 128.",
)

SORT = VECTOR_UNIT.family("Sorting in UB")
SORT.op(
    "vbitsort",
    "Sorts each run of 32 scores, largest first, and writes each score with its index.",
    reaches=spans.sorted_runs,
    facts=[widths(repeat_times=8)],
    operands={
        "destination": POINTER.write,
        "source": POINTER.read,
        "indices": POINTER.read,
        "repeat_times": INDEX,
    },
    syntax="$destination, $source, $indices, $repeat_times {attrs} : !*",
    rules=[in_space("destination source indices", Space.VEC), outside_vector_scope],
)
_MERGED = "destination source0 source1 source2 source3"
SORT.op(
    "vmrgsort4",
    "Merges up to four sorted lists of scores and indices into one.",
    reaches={"destination": first_byte(BLOCK_BYTES)},
    operands={
        "destination": POINTER.write,
        **{f"source{n}": POINTER.read for n in range(4)},
        "count": I64,
        "config": I64,
    },
    syntax="$destination, $source0, $source1, $source2, $source3, $count, $config {attrs} : !*",
    rules=[
        in_space(_MERGED, Space.VEC),
        same_element(_MERGED),
        element_types("destination", "f16 f32"),
        outside_vector_scope,
    ],
)
# Not pure: each merge changes what it reads.
SORT.op(
    "get_vms4_sr",
    "Tells how many entries of each list the last `pto.vmrgsort4` used before one ran out.",
    results={f"list{n}": I16 for n in range(4)},
    syntax="{attrs} : !list0, !list1, !list2, !list3",
    pipe=None,
)
