"""Making masks, combining them, comparing into them and selecting by them."""

import re
from collections.abc import Sequence

from compiler.dialect import types
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import MarksPrefix
from compiler.dialect.kinds import ANY, I32, INDEX, VMI_MASK, VMI_VECTOR
from compiler.dialect.properties import INT64, STRING, choice
from compiler.dialect.rules import (
    POSITIVE,
    attribute_in,
    element_types,
    is_element_of,
    require,
    same_lanes,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.types import VmiMaskType, element_of
from compiler.dialect.vmi.layouts import Generator
from compiler.dialect.vmi.rules import (
    DENSE_VALUE,
    FLOATS,
    INTEGERS,
    NUMBERS,
    PMODE,
    alike,
    alike_masks,
    fills_result,
    masks_fit,
)
from compiler.dialect.vmi.signatures import PURE, taking
from compiler.wording import counted

_RELATIONS = "eq ne lt le gt ge"
_ORDERED_RELATIONS = "oeq one olt ole ogt oge"


def _groups_fill_the_mask(op: Site) -> Faults:
    groups, size, lanes = op.attr("num_groups"), op.attr("group_size"), op.lanes("result")
    if groups * size != lanes:
        message = f"the result has {counted(lanes, 'lane')}, but `num_groups` * `group_size` is"
        yield Fault("lane-count", f"{message} {groups} * {size} = {groups * size}", "result")


def _pattern_counts_lanes(op: Site) -> Faults:
    lanes = op.lanes("result")
    count = re.fullmatch(r"PAT_VL0*([1-9][0-9]{0,17})", op.attr("pattern"))
    if not count or int(count[1]) > lanes:
        message = f'`pattern` is {op.attributes["pattern"]}, but must be from "PAT_VL1" to'
        yield Fault("attribute-value", f'{message} "PAT_VL{lanes}" for this mask', "pattern")


def _relation_suits_elements(op: Site) -> Faults:
    element = element_of(op.operands[0].type)
    if element.is_integer and (relation := op.attr("cmp")).startswith("o"):
        message = f'"{relation}" compares floats, but the lanes are {element}; use "{relation[1:]}"'
        yield Fault("attribute-value", message, "cmp", instead=f'"{relation[1:]}"')


def _counted_prefix(op: OpLike, numbers: Sequence[int]) -> Sequence[int]:
    """The lanes that are on, and how many of the count are left."""
    lanes = op.lanes("result" if op.has("result") else "mask")
    return min(max(numbers[0], 0), lanes), max(numbers[0] - lanes, 0)


def _named_prefix(op: OpLike, _: Sequence[int]) -> Sequence[int] | None:
    if (pattern := op.attr("pattern")) == "PAT_ALL":
        return [op.lanes("result")]
    return None if op.has("group") else [int(pattern.removeprefix("PAT_VL"))]


MASKS = PURE.family("Masks", results={"result": VMI_MASK})
MASKS.op(
    "constant_mask",
    "Makes a mask from a dense list of `i1` values.",
    attributes=DENSE_VALUE,
    rules=[fills_result(lambda _: types.I1)],
    facts=[Generator()],
)
taking(MASKS, active_lanes=INDEX).op(
    "create_mask",
    "Makes a mask whose first `active_lanes` lanes are on.",
    facts=[Generator(), MarksPrefix(_counted_prefix)],
)
taking(MASKS, active_elems_per_group=INDEX).op(
    "create_group_mask",
    "Makes a mask of equal groups, with the first `active_elems_per_group` lanes of each on.",
    attributes={"num_groups": INT64, "group_size": INT64},
    rules=[
        attribute_in("num_groups", POSITIVE),
        attribute_in("group_size", POSITIVE),
        _groups_fill_the_mask,
    ],
    facts=[Generator()],
)

PREDICATES = MASKS.family(
    rules=[
        require(
            "result mask",
            "vmi-layout",
            "a `pred` mask, or one with a layout",
            lambda mask: mask.bits is None or mask.layout,
            of=VmiMaskType,
        )
    ]
)
PATTERNS = PREDICATES.family(
    facts=[MarksPrefix(_named_prefix)],
    attributes={"group": INT64.optional},
    syntax="$pattern {attrs} : !result",
)
PATTERNS.op("pset", "Makes a mask with every lane on.", attributes={"pattern": choice("PAT_ALL")})
PATTERNS.op(
    "pge",
    'Makes a mask whose first N lanes are on, for `"PAT_VLN"`; with `group`, those of each group.',
    attributes={"pattern": STRING},
    rules=[_pattern_counts_lanes],
)
taking(PREDICATES.family(results={"mask": VMI_MASK, "scalar_out": I32}), scalar=I32).op(
    "plt",
    "Makes a mask for up to `scalar` remaining lanes, and gives how many remain after it.",
    facts=[MarksPrefix(_counted_prefix)],
)

LOGIC = MASKS.family(rules=[alike_masks("source lhs rhs result")])
LOGIC_PAIR = taking(LOGIC, lhs=VMI_MASK, rhs=VMI_MASK)
LOGIC_PAIR.op("mask_and", "Turns on the lanes that are on in both masks.")
LOGIC_PAIR.op("mask_or", "Turns on the lanes that are on in either mask.")
LOGIC_PAIR.op("mask_xor", "Turns on the lanes in which two masks differ.")
taking(LOGIC, source=VMI_MASK).op("mask_not", "Turns on the lanes that are off in a mask.")

COMPARISONS = MASKS.family("Comparing and selecting")
SEEDED = COMPARISONS.family(
    attributes={
        "cmp": choice(f"{_RELATIONS} {_ORDERED_RELATIONS}"),
        "pmode": choice("zeroing merge").optional,
    },
    rules=[element_types("lhs src", NUMBERS), _relation_suits_elements, same_lanes("seed result")],
)
taking(SEEDED, lhs=VMI_VECTOR, rhs=VMI_VECTOR, seed=VMI_MASK).op(
    "vcmp",
    "Compares two vectors in the lanes that `seed` turns on, and gives a mask.",
    rules=[alike("lhs rhs"), masks_fit("seed", "lhs")],
)
taking(SEEDED, src=VMI_VECTOR, scalar=ANY, seed=VMI_MASK).op(
    "vcmps",
    "Compares a vector with a scalar in the lanes that `seed` turns on, and gives a mask.",
    rules=[is_element_of("scalar", "src"), masks_fit("seed", "src")],
)

TYPED_COMPARISONS = COMPARISONS.family(
    operands={"lhs": VMI_VECTOR, "rhs": VMI_VECTOR},
    syntax="$predicate, $lhs, $rhs {attrs} : !* -> !result",
    rules=[alike("lhs rhs"), masks_fit("result", "lhs")],
)
# Any predicate verifies: it is lowering that refuses those which are not offered here.
TYPED_COMPARISONS.op(
    "cmpf",
    "Compares two float vectors lane by lane, and gives a mask.",
    attributes={
        "predicate": STRING._replace(choices=(*_RELATIONS.split(), *_ORDERED_RELATIONS.split()))
    },
    rules=[element_types("lhs", FLOATS)],
)
TYPED_COMPARISONS.op(
    "cmpi",
    "Compares two integer vectors lane by lane, and gives a mask.",
    attributes={
        "predicate": STRING._replace(
            choices=("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
        )
    },
    rules=[element_types("lhs", INTEGERS)],
)

SELECTION = taking(
    COMPARISONS.family(results={"result": VMI_VECTOR}),
    mask=VMI_MASK,
    true_value=VMI_VECTOR,
    false_value=VMI_VECTOR,
).family(rules=[alike("true_value false_value result"), masks_fit("mask", "result")])
_SELECTS = "Takes each lane from `true_value` where the mask is on, else from `false_value`."
SELECTION.op("vsel", _SELECTS, attributes=PMODE)
SELECTION.op("select", _SELECTS)
