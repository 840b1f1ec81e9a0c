"""Loads from L1 into the cube unit's own memories: operands, scales, bias, fixpipe parameters."""

from collections.abc import Callable, Mapping

from compiler.chip import BLOCK_BYTES, FIXPIPE_PARAMETER_BYTES, Pipe, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import widths
from compiler.dialect.interfaces.reaches import Reach
from compiler.dialect.kinds import BUFFER, I1, I64, INTEGER, POINTER
from compiler.dialect.properties import BOOL
from compiler.dialect.rules import (
    FP4,
    NON_NEGATIVE,
    constant_in,
    describe,
    element_types,
    elements_where,
    in_space,
    same_element,
    together,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import VPTO_LEVEL, Family
from compiler.dialect.vpto.bursts import gap_fields, gapped
from compiler.dialect.vpto.cube.geometry import OPERAND_LOAD, SCALE_LOAD
from compiler.dialect.vpto.signatures import SAME_WIDTH, controls, ends, in_order, loosely, values
from compiler.wording import in_bytes, one_of

_BLOCK_CONTROLS = "m_start k_start m_step k_step src_stride dst_stride"
_SCALE_CONTROLS = "x_start y_start x_step y_step src_stride dst_stride"
_LEFT_SHAPE, _RIGHT_SHAPE = "m k start_row start_col", "k n start_row start_col"
_TRANSPOSE = {"transpose": BOOL.defaults_to(False)}
_TO_L0A, _TO_L0B = in_space("destination", Space.LEFT), in_space("destination", Space.RIGHT)
_FIELDS_FIT = [
    constant_in("m_start k_start", range(2**16)),
    constant_in("m_step k_step", range(1, 2**8)),
    constant_in("src_stride dst_stride", range(1, 2**16)),
]
_BLOCK_FIELDS = widths(m_start=16, k_start=16, m_step=8, k_step=8, src_stride=16, dst_stride=16)
_SCALE_ALIGNMENT = {"source": BLOCK_BYTES, "destination": 16}


def _scales_are_aligned(op: Site) -> Faults:
    for name, alignment in _SCALE_ALIGNMENT.items():
        cast = op[name].made_by("pto.castptr")
        if not cast or not INTEGER.accepts(cast.operands[0].type):
            continue
        if (address := cast.operands[0].constant) and address % alignment:
            message = f"{describe(name, op[name])} is at address {address}, but must be aligned to"
            yield Fault("alignment", f"{message} {in_bytes(alignment)}", name)


def _either(shape: str, fields: str) -> Rule:
    def rule(op: Site) -> Faults:
        by_shape, by_fields = (any(map(op.get, names.split())) for names in (shape, fields))
        if by_shape == by_fields:
            wanted = " or ".join(one_of(names.split(), "and") for names in (shape, fields))
            found = "a mixture" if by_shape else "neither"
            yield Fault("operand-count", f"`{op.name}` takes either {wanted}, but has {found}")

    return rule


FROM_L1 = VPTO_LEVEL.family("Cube loads", pipe=Pipe.MTE1)
TO_L0 = FROM_L1.family(rules=[in_space("source", Space.MAT), *SAME_WIDTH])


def _wrapper(shape: str, fields: str) -> Family:
    """A load that is described either by a logical shape or by the instruction's own fields."""
    named = "|".join(f", {name}(${name})" for name in f"{shape} {fields}".split())
    # Older files give only the two sizes. They are read, so that a rule can say what they lack.
    sizes = shape.removesuffix(" start_row start_col")
    positional = [f", {values(names)}" for names in (shape, fields, sizes)]
    return TO_L0.family(
        operands=ends(BUFFER) | controls(f"{shape} {fields}", I64.optional),
        syntax=[
            f"$source, $destination{operands} {{attrs}} : !*"
            for operands in (*positional, f"[&{named}&]")
        ],
        rules=[
            _either(shape, fields),
            together(shape),
            together(fields),
            constant_in("start_row start_col", NON_NEGATIVE),
        ],
    )


_wrapper(_LEFT_SHAPE, _BLOCK_CONTROLS).op(
    "mte_l1_l0a",
    "Loads the left operand of a matrix multiply from L1 into L0A: the `m` x `k` window at "
    "`start_row`, `start_col`, or the fractal blocks that six control fields pick.",
    reaches=OPERAND_LOAD,
    facts=[_BLOCK_FIELDS],
    attributes=_TRANSPOSE,
    rules=[_TO_L0A, *_FIELDS_FIT],
)
_wrapper(_RIGHT_SHAPE, _BLOCK_CONTROLS).op(
    "mte_l1_l0b",
    "Loads the right operand of a matrix multiply from L1 into L0B: the `k` x `n` window at "
    "`start_row`, `start_col`, or the fractal blocks that six control fields pick.",
    reaches=OPERAND_LOAD,
    facts=[_BLOCK_FIELDS],
    attributes=_TRANSPOSE,
    rules=[_TO_L0B, *_FIELDS_FIT],
)
_wrapper(_LEFT_SHAPE, _SCALE_CONTROLS).op(
    "mte_l1_l0a_mx",
    "Loads the MX scales of a left operand from L1, one for each 32 elements along K.",
    reaches=SCALE_LOAD,
    rules=[_TO_L0A, constant_in(_SCALE_CONTROLS, NON_NEGATIVE), _scales_are_aligned],
)
_wrapper(_RIGHT_SHAPE, _SCALE_CONTROLS).op(
    "mte_l1_l0b_mx",
    "Loads the MX scales of a right operand from L1, one for each 32 elements along K.",
    reaches=SCALE_LOAD,
    rules=[_TO_L0B, constant_in(_SCALE_CONTROLS, NON_NEGATIVE), _scales_are_aligned],
)

_BLOCKS = ends(POINTER) | controls(_BLOCK_CONTROLS)
BLOCKS = TO_L0.family(
    operands=_BLOCKS,
    reaches=OPERAND_LOAD,
    facts=[_BLOCK_FIELDS],
    attributes=_TRANSPOSE,
    syntax=in_order(_BLOCKS),
    rules=[
        elements_where(
            "source destination",
            "elements other than fp4, which the `_s4` instruction loads",
            lambda element: element not in FP4,
        ),
        *_FIELDS_FIT,
    ],
)
BLOCKS.op(
    "load_cbuf_to_ca", "Copies `m_step` x `k_step` fractal blocks from L1 to L0A.", rules=[_TO_L0A]
)
BLOCKS.op(
    "load_cbuf_to_cb", "Copies `m_step` x `k_step` fractal blocks from L1 to L0B.", rules=[_TO_L0B]
)

_FP4_BLOCKS = _BLOCKS | {"transpose": I64}
FP4_BLOCKS = TO_L0.family(
    operands=_FP4_BLOCKS,
    reaches=OPERAND_LOAD,
    facts=[_BLOCK_FIELDS],
    syntax=in_order(_FP4_BLOCKS),
    rules=[
        element_types("source destination", "fp4"),
        same_element("source destination"),
        *_FIELDS_FIT,
        constant_in("transpose", (0, 1)),
    ],
)
FP4_BLOCKS.op(
    "load_cbuf_to_ca_s4", "Copies fractal blocks of packed fp4 from L1 to L0A.", rules=[_TO_L0A]
)
FP4_BLOCKS.op(
    "load_cbuf_to_cb_s4", "Copies fractal blocks of packed fp4 from L1 to L0B.", rules=[_TO_L0B]
)

_SCALES = ends(POINTER) | controls(
    "x_start_position y_start_position x_step y_step src_stride dst_stride"
)
SCALES = TO_L0.family(
    operands=_SCALES,
    reaches=SCALE_LOAD,
    syntax=in_order(_SCALES),
    rules=[constant_in("x_start_position y_start_position", NON_NEGATIVE)],
)
SCALES.op(
    "load_cbuf_to_ca_mx", "Copies blocks of MX scales from L1 to beside L0A.", rules=[_TO_L0A]
)
SCALES.op(
    "load_cbuf_to_cb_mx", "Copies blocks of MX scales from L1 to beside L0B.", rules=[_TO_L0B]
)


def _to_bias(source_gap: str, destination_gap: str) -> Callable[[OpLike], Mapping[str, Reach]]:
    """Each bias gets a 32-bit slot."""
    return lambda op: {
        "source": gapped(source_gap),
        "destination": gapped(
            destination_gap, widening=2 if op.element("source").bytes == 2 else 1
        ),
    }


def _to_fixpipe(source_gap: str, destination_gap: str) -> Mapping[str, Reach]:
    return {
        "source": gapped(source_gap, FIXPIPE_PARAMETER_BYTES),
        "destination": gapped(destination_gap, FIXPIPE_PARAMETER_BYTES),
    }


_WRAPPER_GAPS, _GAPS = ("nburst_src_gap", "nburst_dst_gap"), ("source_gap", "dst_gap")
_BURSTS = "n_burst nburst_src_gap nburst_dst_gap"
TABLE = FROM_L1.family(
    facts=gap_fields(*_WRAPPER_GAPS),
    operands=ends(BUFFER) | controls(f"len_burst {_BURSTS}"),
    syntax=loosely("source destination len_burst", f" nburst({values(_BURSTS)}) {{attrs}} : !*"),
    rules=[in_space("source", Space.MAT)],
)
TABLE.op(
    "mte_l1_bt",
    "Loads a bias from L1 into the bias table, widening 16-bit floats to f32.",
    reaches=_to_bias(*_WRAPPER_GAPS),
    rules=[
        in_space("destination", Space.BIAS),
        element_types("source", "f16 bf16 f32 int32"),
        when(
            lambda op: op.element("source").is_float,
            element_types("destination", "f32"),
            otherwise=[element_types("destination", "int32")],
        ),
    ],
)
TABLE.op(
    "mte_l1_fb",
    "Loads quantisation or ReLU parameters from L1 into the fixpipe's buffer.",
    reaches=_to_fixpipe(*_WRAPPER_GAPS),
    pipe=Pipe.FIX,
    rules=[in_space("destination", Space.SCALING)],
)

_GAPPED = controls("n_burst len_burst source_gap dst_gap")
_TO_BIAS = ends(POINTER) | {"conv_control": I1} | _GAPPED
FROM_L1.op(
    "copy_cbuf_to_bt",
    "Copies bursts from L1 to the bias table; `conv_control` widens 16-bit floats to f32.",
    reaches=_to_bias(*_GAPS),
    facts=gap_fields(*_GAPS),
    operands=_TO_BIAS,
    syntax=in_order(_TO_BIAS),
)
_TO_FIXPIPE = ends(POINTER) | _GAPPED
FROM_L1.op(
    "copy_cbuf_to_fbuf",
    "Copies bursts from L1 to the fixpipe's buffer.",
    reaches=_to_fixpipe(*_GAPS),
    facts=gap_fields(*_GAPS),
    operands=_TO_FIXPIPE,
    syntax=in_order(_TO_FIXPIPE),
    pipe=Pipe.FIX,
)
