"""Kinds, attributes and rules that several families of VMI ops share."""

from collections.abc import Callable

from compiler.dialect.attributes import DenseAttr
from compiler.dialect.fields import vmi_type
from compiler.dialect.kinds import VMI_MASK, VMI_VECTOR
from compiler.dialect.properties import attribute_of, choice
from compiler.dialect.rules import (
    POSITIVE,
    agree,
    all_of,
    attribute_in,
    describe,
    each,
    elements_where,
    require,
    same_element,
    same_lanes,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import (
    Scalar,
    VmiLayout,
    VmiMaskType,
    as_vmi,
    lane_count,
    narrowed,
    scalar,
)
from compiler.wording import counted, one_of

VMI_VALUE = VMI_VECTOR | VMI_MASK

# What a lane that the mask turns off gets: its old value, or zero.
PMODE = {"pmode": choice("zero merge").optional}
ZERO_PMODE = {"pmode": choice("zero").optional}
DENSE_VALUE = {"value": attribute_of("a `dense<...>` constant", DenseAttr)}

INTEGERS = "int8 int16 int32"
SIGNED = "si8 si16 si32"
UNSIGNED = "i8 ui8 i16 ui16 i32 ui32"  # VMI reads a signless integer as unsigned
FLOATS = "f16 bf16 f32"
NUMBERS = f"{FLOATS} {INTEGERS}"
BF16X2 = scalar("!pto.bf16x2")


def is_floating(element: Scalar) -> bool:
    return element.is_float or element.is_low_precision


def floating(names: str) -> Rule:
    return elements_where(names, "floats", is_floating)


def computable(names: str) -> Rule:
    wanted = "another element type, as bf16x2 can only be converted"
    return elements_where(names, wanted, lambda element: element != BF16X2)


def lanes_in(names: str, *accepted: int) -> Rule:
    wanted = f"{one_of(accepted)} {'lane' if accepted == (1,) else 'lanes'}"
    return require(
        names,
        "lane-count",
        wanted,
        lambda type: lane_count(type) in accepted,
        lambda type: f"{counted(lane_count(type), 'lane')} long",
    )


def same_layout(names: str) -> Rule:
    return agree(names, "vmi-layout", "layout", lambda type: as_vmi(type).layout or "(none)")


def laid_out_together(names: str) -> Rule:
    """All of the named values have a layout, or none has."""

    def rule(op: Site) -> Faults:
        bare = [
            (name, index, value)
            for name, index, value in each(op, names)
            if not vmi_type(value).layout
        ]
        laid_out = [(name, value) for name, _, value in each(op, names) if vmi_type(value).layout]
        if bare and laid_out:
            name, index, value = bare[-1]
            message = (
                f"{describe(name, value)} has no layout, but {describe(*laid_out[-1])} has one; "
                "give a layout to both or to neither"
            )
            yield Fault("vmi-layout", message, name, index)

    return rule


def layout_in(names: str, *kinds: str) -> Rule:
    """A value that has a layout has one of these kinds."""
    return require(
        names,
        "vmi-layout",
        f"a {one_of(kinds)} layout",
        lambda type: not (layout := as_vmi(type).layout) or layout.kind in kinds,
        lambda type: f"laid out as {as_vmi(type).layout}",
    )


def contiguous(names: str) -> Rule:
    return layout_in(names, "contiguous")


def dense(names: str) -> Rule:
    return layout_in(names, "contiguous", "deinterleaved", "block_deinterleaved")


def alike(names: str) -> Rule:
    """The named vectors have one type; the fault says which part of it differs."""
    return all_of(same_lanes(names), same_element(names), same_layout(names))


def granularity_of(mask: VmiMaskType) -> str:
    return f"b{mask.bits}" if mask.bits else "pred"


def same_granularity(names: str) -> Rule:
    return agree(names, "mask-granularity", "granularity", granularity_of, of=VmiMaskType)


def alike_masks(names: str) -> Rule:
    return all_of(same_lanes(names), same_granularity(names), same_layout(names))


def masks_fit(masks: str, vector: str) -> Rule:
    """Each mask has one bit for each lane of the vector, at that lane's place in the register."""

    def granularity(op: Site) -> Faults:
        element = op.element(vector)
        for name, index, mask in each(op, masks):
            if (bits := narrowed(mask.type, VmiMaskType).bits) not in (None, element.bits):
                message = (
                    f"{describe(name, mask)} has granularity b{bits}, but "
                    f"{describe(vector, op[vector])} holds {element}, which needs b{element.bits}"
                )
                yield Fault("mask-granularity", message, name, index)

    return all_of(same_lanes(f"{vector} {masks}"), same_layout(f"{vector} {masks}"), granularity)


def splits_into_groups(vector: str, groups: str) -> Rule:
    """The attribute `groups`, where it is given, cuts the vector into equal groups."""

    def divides(op: Site) -> Faults:
        if (count := op.attr(groups)) and (lanes := op.lanes(vector)) % count:
            message = (
                f"`{groups}` is {count}, but must divide the {counted(lanes, 'lane')} of "
                f"{describe(vector, op[vector])}"
            )
            yield Fault("lane-count", message, groups)

    return all_of(attribute_in(groups, POSITIVE), divides)


def one_lane_per_group(vector: str, groups: str) -> Rule:
    """The vector holds one value for each of the groups that the attribute `groups` counts."""

    def rule(op: Site) -> Faults:
        count, type = op.attr(groups), vmi_type(op[vector])
        subject = describe(vector, op[vector])
        if type.lanes != count:
            message = f"{subject} has {counted(type.lanes, 'lane')}, but `{groups}` is {count}"
            yield Fault("lane-count", f"{message}; it must have one lane for each group", vector)
        elif type.layout and type.layout.kind != "num_groups":
            message = f"{subject} is laid out as {type.layout}, but one lane for each group needs"
            yield Fault("vmi-layout", f"{message} {VmiLayout('num_groups', count)}", vector)

    return rule


def fills_result(element: Callable[[Site], Scalar]) -> Rule:
    """The dense constant `value` has one such element for each lane of the result."""

    def rule(op: Site) -> Faults:
        found = op.attribute("value", DenseAttr).type
        wanted, lanes = element(op), op.lanes("result")
        if (found.count, found.element) != (lanes, wanted):
            message = f"`value` is a {found}, but the result needs {lanes} values of {wanted}"
            yield Fault("attribute-value", message, "value")

    return rule
