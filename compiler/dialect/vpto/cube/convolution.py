"""Loads that unfold a feature map into the rows of a matrix (im2col), and their registers."""

from compiler.chip import Space
from compiler.dialect.kinds import BUFFER, I64
from compiler.dialect.properties import BOOL, attribute_of
from compiler.dialect.rules import (
    constant_in,
    element_types,
    in_space,
    same_element,
    together,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import VPTO_LEVEL
from compiler.dialect.types import Type
from compiler.dialect.vpto.cube.loads import FROM_L1
from compiler.dialect.vpto.signatures import controls, ends, values
from compiler.versions import added_in

_LIFETIME = added_in("0.70")

REGISTER = VPTO_LEVEL.family(
    "Control registers", operands={"config": I64}, syntax="$config {attrs}", lifetime=_LIFETIME
)
REGISTER.op("set_l3d_fmatrix", "Sets the packed size and padding of the feature map to unfold.")
REGISTER.op("set_padding", "Sets the bits that an unfolded feature map is padded with.")
REGISTER.op("set_l3d_rpt", "Sets how often, and at what strides, a load that unfolds repeats.")


def _filter_fits(op: Site) -> Faults:
    for axis, pads in (("h", ("pad_top", "pad_bottom")), ("w", ("pad_left", "pad_right"))):
        names = f"filter_{axis}", f"dilation_{axis}", f"fmap_{axis}", *pads
        known = [number for name in names if (number := op[name].constant) is not None]
        if len(known) == len(names):
            size, dilation, *padded = known
            if (reach := (size - 1) * dilation + 1) > sum(padded):
                message = f"the filter spans {reach}, but the padded feature map only {sum(padded)}"
                yield Fault("operand-value", message, names[0])


def _states_its_element(op: Site) -> Faults:
    if op.attributes.get("element_type", element := op.element("source")) != element:
        message = f"`element_type` is {op.attributes['element_type']}, but the source has {element}"
        yield Fault("attribute-value", message, "element_type", instead=element.text)


UNFOLD = FROM_L1.family(
    attributes={"transpose": BOOL.defaults_to(False)},
    lifetime=_LIFETIME,
    rules=[
        in_space("source", Space.MAT),
        in_space("destination", Space.LEFT),
        element_types("source", "f16 bf16 f32 int8"),
        same_element("source destination"),
        constant_in("fmap_h fmap_w", range(1, 2**15)),
        constant_in("filter_h filter_w", range(1, 2**9)),
        constant_in("stride_h stride_w", range(1, 2**6)),
        constant_in("dilation_h dilation_w repeat_time", range(1, 2**8)),
        constant_in("pad_top pad_bottom pad_left pad_right", range(2**8)),
        constant_in("channel_size m_step k_step dst_stride", range(1, 2**16)),
        constant_in("m_start", range(2**15)),
        constant_in("k_start dst_m_position repeat_source_stride", range(2**16)),
        constant_in("repeat_mode", (0, 1)),
    ],
)
_TYPES = " {attrs} : !source, !destination"
_GEOMETRY = (
    "fmap_h fmap_w filter_h filter_w channel_size stride_h stride_w dilation_h dilation_w "
    "pad_top pad_bottom pad_left pad_right m_start k_start repeat_time repeat_mode dst_m_position"
)
_STRIDES = "repeat_source_stride dst_stride"
UNFOLD.op(
    "mte_l1_l0a_3d",
    "Loads a feature map from L1 into L0A, with one row for each position of the filter.",
    operands=ends(BUFFER) | controls(_GEOMETRY) | controls(_STRIDES, I64.optional),
    syntax=f"{values(f'source destination {_GEOMETRY}')}[?, {values(_STRIDES)} ?]{_TYPES}",
    rules=[together(_STRIDES), _filter_fits],
)
_FIELDS = (
    "m_start k_start m_step k_step stride_w stride_h filter_w filter_h dilation_w dilation_h "
    "channel_size"
)
UNFOLD.op(
    "load_l1_to_l0a_3d",
    "The instruction that unfolds the feature map which `pto.set_l3d_fmatrix` has described.",
    operands=ends(BUFFER) | controls(_FIELDS),
    attributes={"element_type": attribute_of("a type", Type).optional},
    syntax=values(f"source destination {_FIELDS}") + _TYPES,
    rules=[_states_its_element],
)
