"""Stores of the accumulator (L0C), which the fixpipe quantises, activates and lays out."""

from collections.abc import Iterable, Iterator

from compiler.chip import BLOCK_BYTES, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import Encodes, Given, Misfit, stride_widths, widths
from compiler.dialect.interfaces.reaches import first_byte
from compiler.dialect.kinds import BUFFER, FLOAT, I64, NUMBER, POINTER, SIGNLESS, Kind, exactly
from compiler.dialect.properties import enum
from compiler.dialect.rules import (
    Elements,
    attribute_in,
    constant_in,
    describe,
    element_types,
    forbids,
    given,
    in_space,
    multiples_of,
    needs,
    require,
    together,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import VPTO_LEVEL
from compiler.dialect.types import BF16, F16, F32, PointerType
from compiler.dialect.vpto.cube.geometry import ACCUMULATOR_STORE
from compiler.dialect.vpto.signatures import controls, ends, in_order, loosely, values

# By quantisation mode, less its `_vec` or `_scalar`: the elements that it reads and writes.
_QUANTISATIONS = {
    mode: (source, Elements(destination))
    for modes, source, destination in [
        ("f32_f16 qf322f16_pre", "f32", "f16"),
        ("f32_bf16 qf322bf16_pre", "f32", "bf16"),
        ("qf322f32_pre", "f32", "f32"),
        ("qf322fp8_pre qf322hif8_pre qf322hif8_pre_hybrid", "f32", "fp8 hif8 !pto.hif8x2"),
        ("qf322b8_pre qf162b8_pre", "f32", "int8"),
        ("qf322s4_pre qf162s4_pre", "f32", "i4 si4"),
        ("deqf16", "i32", "f16"),
        ("qs322bf16_pre", "i32", "bf16"),
        ("deqs32_int", "i32", "int32"),
        ("deqs16 qf162s16_pre", "i32", "i16 si16"),
        ("req8", "i32", "int8"),
    ]
    for mode in modes.split()
}
# The elements that can be clipped, and the types that their bound may have.
_CLIPS = [
    (Elements(destination), Elements(bound))
    for destination, bound in [
        ("f16", "f16"),
        ("ui8", "i16 ui16"),
        ("i4 si4 i8 si8 i16 si16", "i4 si4 i8 si8 i16 si16"),
    ]
]

_ONE_FACTOR = exactly(F16, BF16, F32)
_FACTOR_TABLE = exactly(*(PointerType(element, Space.SCALING) for element in (F16, BF16, F32)))
_PARAMETERS = Kind(
    "a pointer into fb", lambda type: isinstance(type, PointerType) and type.space is Space.SCALING
)
_PAYLOAD = (SIGNLESS | FLOAT | _PARAMETERS).optional.read


def _payload(name: str, kind: Kind, mode: str) -> Rule:
    return require(name, "operand-type", f"{kind.description} in mode {mode}", kind.accepts)


def _factor_fits(op: Site) -> Iterable[Fault]:
    mode = op.attr("pre_quant_mode")
    return _payload("pre_quant", _FACTOR_TABLE if mode.endswith("_vec") else _ONE_FACTOR, mode)(op)


def _quantisation_converts(op: Site) -> Faults:
    mode = op.attr("pre_quant_mode")
    conversion = _QUANTISATIONS.get(mode.removesuffix("_vec").removesuffix("_scalar"))
    if conversion is None:
        yield Fault("attribute-value", f"mode {mode} fits no accumulator type", "pre_quant_mode")
        return
    reads, writes = conversion
    source, destination = op.element("source"), op.element("destination")
    if source.text != reads or destination not in writes:
        message = f"mode {mode} turns {reads} into {writes}, not {source} into {destination}"
        yield Fault("element-type", message, "pre_quant_mode")


def _clip_fits(op: Site) -> Faults:
    element, bound = op.element("destination"), op["clip_value"]
    accepted = next((bounds for clipped, bounds in _CLIPS if element in clipped), None)
    if accepted is None:
        message = f"`clip` works on f16, ui8 and signed integers of up to 16 bits, not on {element}"
        yield Fault("element-type", message, "clip_value")
    elif bound.type not in accepted:
        message = f"{describe('clip', bound)} is {bound.type}, but a bound on {element} is"
        yield Fault("operand-type", f"{message} {accepted}", "clip_value")


def _unit_flag_has_unit_stride(op: Site) -> Faults:
    stride = op["loop0_src_stride"]
    if op.attr("unit_flag") not in (None, "off") and stride.constant != 1:
        message = f"with `unit_flag`, the stride {stride} of nz2dn must be the constant 1"
        yield Fault("operand-value", message, "loop0_src_stride")


_RELU_RULES: list[Rule] = [
    attribute_in("pre_relu_mode", ("no_relu", "normal_relu", "scalar_relu", "vector_relu")),
    where("pre_relu_mode", None, forbids("clip_value", "without a `pre_relu` clause")),
    when(
        lambda op: op.attr("pre_relu_mode") in (None, "no_relu", "normal_relu"),
        forbids("pre_relu", "value, except in mode scalar_relu or vector_relu"),
    ),
    *(
        where(
            "pre_relu_mode",
            mode,
            needs("pre_relu", f"to give the slope of {mode}"),
            _payload("pre_relu", slope, mode),
        )
        for mode, slope in (("scalar_relu", _ONE_FACTOR), ("vector_relu", _FACTOR_TABLE))
    ),
    given("clip_value", _clip_fits),
]
_LOOP3 = "loop3_count loop3_src_stride loop3_dst_stride"
_LAYOUT_RULES: list[Rule] = [
    together(_LOOP3),
    when(lambda op: op.attr("mode") != "nz2nz", forbids("split", "except with nz2nz")),
    when(lambda op: op.attr("mode") != "nz2dn", forbids("loop0_src_stride", "except with nz2dn")),
    when(
        lambda op: op.attr("mode") in (None, "nz2nz"),
        forbids("loop3_count", "except with nz2nd or nz2dn"),
    ),
    where("mode", "nz2dn", needs("loop0_src_stride", "for nz2dn"), _unit_flag_has_unit_stride),
    where("mode", "nz2nz", element_types("destination", "f32")),
]


def _halves_evenly(op: OpLike, given: Given) -> Iterator[Misfit]:
    for name, unit in _SPLIT_UNITS.items():
        if op.attr("dst_mode") == f"split_{name}" and (size := given.number(name) or 0) % unit:
            wanted = f"to be split between two cores it must be a multiple of {unit}"
            yield Misfit("invalid-value", name, f"`{name}` is {size}", wanted)


_SPLIT_UNITS = {"m": 2, "n": 32}
_SHAPE = "m n src_stride dst_stride"
_LEADING = ends(BUFFER) | controls(_SHAPE)
_PAYLOADS = {"pre_quant": _PAYLOAD, "pre_relu": _PAYLOAD, "clip_value": NUMBER.optional}
_LAYOUT = controls(f"split loop0_src_stride {_LOOP3}", I64.optional)
_CLAUSES = (
    "[?, unit_flag(check_only)@unit_flag=check_only"
    " |, unit_flag(check_and_clear)@unit_flag=check_and_clear?]"
    "[?, pre_quant($pre_quant, mode = $pre_quant_mode:bare)?]"
    "[?, pre_relu([=$pre_relu, mode|mode=] = $pre_relu_mode:bare[?, clip = $clip_value?])?]"
    "[?, nz2nd@mode=nz2nd |, nz2dn@mode=nz2dn[?($loop0_src_stride)?]"
    " |, nz2nz@mode=nz2nz[?($split)?]?]"
    f"[?, loop3({values(_LOOP3)})?]"
    "[?, sat(preserve_nan)@sat_mode=sat_preserve_nan |, sat@sat_mode=sat"
    " |, nosat@sat_mode=nosat?]"
)
_TYPES = " {attrs} : !*"
_ATOMIC = {
    "atomic_type": enum(enums.ACC_STORE_ATOMIC_TYPE).optional,
    "atomic_op": enum(enums.ACC_STORE_ATOMIC_OP).optional,
}

FIXPIPE = VPTO_LEVEL.family("Accumulator stores", pipe=Pipe.FIX)
WRAPPER = FIXPIPE.family(
    reaches=ACCUMULATOR_STORE,
    facts=[
        widths(m=16, n=12, src_stride=16, dst_stride=32, loop0_src_stride=16, loop3_count=16),
        stride_widths("loop3_count", loop3_src_stride=16, loop3_dst_stride=32),
    ],
    attributes={
        "mode": enum(enums.ACC_STORE_MODE).optional,
        "unit_flag": enum(enums.UNIT_FLAG_CTRL).optional,
        "pre_quant_mode": enum(enums.QUANT_PRE_MODE).optional,
        "pre_relu_mode": enum(enums.RELU_PRE_MODE).optional,
        "sat_mode": enum(enums.ACC_STORE_SAT_MODE).optional,
    },
    rules=[
        in_space("source", Space.ACC),
        together("pre_quant pre_quant_mode"),
        when(
            lambda op: op.attr("pre_quant_mode") not in (None, "no_convert"),
            _factor_fits,
            _quantisation_converts,
        ),
        *_RELU_RULES,
        *_LAYOUT_RULES,
    ],
)
WRAPPER.op(
    "mte_l0c_gm",
    "Stores an `m` x `n` accumulator to global memory. Its clauses quantise it, apply ReLU, choose "
    "the layout, and combine it atomically with what is there.",
    operands=_LEADING | _PAYLOADS | controls("sid l2_cache_ctrl") | _LAYOUT,
    attributes=_ATOMIC,
    atomic=lambda op: op.has("atomic_op"),
    syntax=loosely(
        f"source destination {_SHAPE} sid l2_cache_ctrl",
        f"{_CLAUSES}[?, atomic(type = $atomic_type:bare, op = $atomic_op:bare)?]{_TYPES}",
    ),
    rules=[in_space("destination", Space.GM), together("atomic_type atomic_op")],
)
WRAPPER.op(
    "mte_l0c_l1",
    "Stores an `m` x `n` accumulator to L1. Its clauses quantise it, apply ReLU and choose the "
    "layout.",
    operands=_LEADING | _PAYLOADS | _LAYOUT,
    attributes=_ATOMIC,
    syntax=loosely(f"source destination {_SHAPE}", _CLAUSES + _TYPES),
    rules=[in_space("destination", Space.MAT)],
)
WRAPPER.op(
    "mte_l0c_ub",
    "Stores an `m` x `n` accumulator to the UB of one vector core, or half to each of the two. "
    "Its clauses quantise it, apply ReLU and choose the layout.",
    facts=[Encodes(_halves_evenly)],
    operands=_LEADING | _PAYLOADS | {"sub_blockid": I64.optional} | _LAYOUT,
    attributes={"dst_mode": enum(enums.ACC_STORE_UB_DST_MODE)},
    syntax=loosely(
        f"source destination {_SHAPE}",
        ", dst_mode([=$sub_blockid@dst_mode=single|split_m@dst_mode=split_m"
        f"|split_n@dst_mode=split_n=]){_CLAUSES}{_TYPES}",
    ),
    rules=[
        in_space("destination", Space.VEC),
        where(
            "dst_mode",
            "single",
            needs("sub_blockid", "to pick a vector core"),
            constant_in("sub_blockid", (0, 1)),
            otherwise=[
                forbids(
                    "sub_blockid pre_quant pre_relu_mode loop3_count",
                    "when it splits between both vector cores",
                ),
                attribute_in("mode", ("nz2nd",)),
            ],
        ),
        *(
            where("dst_mode", f"split_{name}", constant_in(name, multiples_of(unit)))
            for name, unit in _SPLIT_UNITS.items()
        ),
    ],
)

_TO_GM, _ON_CHIP = (ends(POINTER) | controls(words) for words in ("xm xt", "config0 config1"))
PACKED = FIXPIPE.family(reaches=dict.fromkeys(ACCUMULATOR_STORE, first_byte(BLOCK_BYTES)))
PACKED.op(
    "copy_matrix_cc_to_gm",
    "The instruction that stores L0C to global memory, with sizes and modes packed into two words.",
    operands=_TO_GM,
    syntax=in_order(_TO_GM),
)
ON_CHIP = PACKED.family(operands=_ON_CHIP, syntax=in_order(_ON_CHIP))
ON_CHIP.op(
    "copy_matrix_cc_to_cbuf",
    "The instruction that stores L0C to L1, with sizes and modes packed into two words.",
)
ON_CHIP.op(
    "copy_matrix_cc_to_ub",
    "The instruction that stores L0C to UB, with sizes and modes packed into two words.",
)
