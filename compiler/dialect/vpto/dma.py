"""Copies between global memory, UB and L1: the `mte_*` wrappers and the instructions under them."""

from collections.abc import Iterator, Sequence

from compiler.chip import BLOCK_BYTES, Pipe, Space
from compiler.dialect.enums import CUBE_LOAD_FRAC_MODE
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import Encodes, Given, Misfit, overflow, widths
from compiler.dialect.interfaces.reaches import Computed
from compiler.dialect.kinds import BUFFER, I1, I32, I64, POINTER
from compiler.dialect.properties import INT64, enum
from compiler.dialect.rules import (
    NON_NEGATIVE,
    POSITIVE,
    attribute_in,
    constant_in,
    describe,
    element_types,
    given,
    in_space,
    multiples_of,
    needs,
    together,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import VPTO_LEVEL
from compiler.dialect.vpto import bursts
from compiler.dialect.vpto.bursts import DESTINATION, GM_STRIDE_BITS, SOURCE, End, gapped
from compiler.dialect.vpto.signatures import (
    GLOBAL,
    PAD_VALUE,
    SAME_WIDTH,
    controls,
    ends,
    in_l1,
    in_order,
    loosely,
    not_in,
    typed,
    values,
)

_SMALL_C0_COLUMNS = 4
FILL_FIELD_BITS = 15


def _from_gm(to: Space) -> Sequence[Rule]:
    return not_in("source", (Space.VEC,), Space.GM), not_in("destination", GLOBAL, to), *SAME_WIDTH


_UB_TO_UB = [in_space("source destination", Space.VEC)]
_UB_TO_L1 = [in_space("source", Space.VEC), in_l1("destination")]
_L1_TO_UB = [in_l1("source"), in_space("destination", Space.VEC), *SAME_WIDTH]

_BURSTS = "n_burst nburst_src_stride nburst_dst_stride"
_LOOPS = "loop_counts loop_src_strides loop_dst_strides"
_BURST_TEXT = f" nburst({values(_BURSTS)})"
_LOOP_TEXT = f"[* [= loop|loop1|loop2=]({values(_LOOPS)})*]"
_LOOP_TYPES = f"[*, [= loop|loop1|loop2=] {typed(_LOOPS)}*]"
_LOOP_OPERANDS = controls(_LOOPS, I64.variadic)
_STRIDED_TYPES = " {attrs} : " + typed(f"source destination len_burst {_BURSTS}")

WRAPPER = VPTO_LEVEL.family("DMA wrappers")
STRIDED = WRAPPER.family(
    operands=ends(BUFFER) | controls(f"len_burst {_BURSTS}") | _LOOP_OPERANDS,
    syntax=loosely(
        "source destination len_burst",
        f"{_BURST_TEXT}{_LOOP_TEXT}{_STRIDED_TYPES}{_LOOP_TYPES}~all_typed",
    ),
    rules=[together(_LOOPS)],
)
STRIDED.op(
    "mte_gm_ub",
    "Copies rows of `len_burst` bytes from global memory to UB. `nburst` and each outer `loop` "
    "give a count and two strides in bytes; `pad` fills the room around each row.",
    reaches=bursts.rows_into_ub(SOURCE, DESTINATION),
    facts=bursts.row_fields(SOURCE, DESTINATION),
    operands=ends(BUFFER)
    | controls(f"l2_cache_ctl len_burst {_BURSTS}")
    | _LOOP_OPERANDS
    | {"pad_value": PAD_VALUE.optional}
    | controls("left_padding_count right_padding_count", I64.optional),
    syntax=loosely(
        "source destination l2_cache_ctl len_burst",
        f"{_BURST_TEXT}{_LOOP_TEXT}"
        "[? pad($pad_value[?, $left_padding_count, $right_padding_count?])?] {attrs} : "
        f"{typed(f'source destination l2_cache_ctl len_burst {_BURSTS}')}{_LOOP_TYPES}"
        "[?, pad !pad_value[?, !left_padding_count, !right_padding_count?]?]~all_typed",
    ),
    pipe=Pipe.MTE2,
    rules=[
        *_from_gm(Space.VEC),
        together("left_padding_count right_padding_count"),
        given("left_padding_count", needs("pad_value", "to pad with")),
    ],
)
STRIDED.op(
    "mte_ub_gm",
    "Copies rows of `len_burst` bytes from UB to global memory. `nburst` and each outer `loop` "
    "give a count and two strides in bytes.",
    reaches=bursts.rows_between(SOURCE, DESTINATION),
    facts=bursts.row_fields(DESTINATION, SOURCE),
    operands=ends(BUFFER)
    | controls(f"len_burst {_BURSTS}")
    | {"l2_cache_ctl": I64.optional}
    | _LOOP_OPERANDS,
    syntax=loosely(
        "source destination len_burst",
        f"{_BURST_TEXT}[? l2_cache_ctl($l2_cache_ctl)?]{_LOOP_TEXT}"
        f"{_STRIDED_TYPES}[?, !l2_cache_ctl?]{_LOOP_TYPES}~all_typed",
    ),
    pipe=Pipe.MTE3,
    rules=[
        in_space("source", Space.VEC),
        in_space("destination", *GLOBAL),
        *SAME_WIDTH,
        constant_in("l2_cache_ctl", range(16)),
    ],
)
STRIDED.op(
    "mte_gm_l1",
    "Copies strided rows of `len_burst` bytes from global memory to L1, keeping their layout.",
    reaches=bursts.rows_between(SOURCE, DESTINATION),
    facts=bursts.row_fields(SOURCE, DESTINATION),
    pipe=Pipe.MTE2,
    rules=_from_gm(Space.MAT),
)
STRIDED.op(
    "mte_l1_ub",
    "Copies strided bursts from L1 to UB.",
    reaches={
        "source": gapped(SOURCE.row_stride, loop_strides=SOURCE.loop_strides),
        "destination": gapped(DESTINATION.row_stride, loop_strides=DESTINATION.loop_strides),
    },
    facts=bursts.gap_fields(SOURCE.row_stride, DESTINATION.row_stride),
    pipe=Pipe.MTE1,
    rules=_L1_TO_UB,
)

_GAPPED = "n_burst len_burst src_stride dst_stride"
_BLOCK_BURSTS = {"source": gapped("src_stride"), "destination": gapped("dst_stride")}
_WITHIN_UB_FIELDS = bursts.gap_fields("src_stride", "dst_stride", count_bits=16)
_BETWEEN_MEMORIES_FIELDS = bursts.gap_fields("src_stride", "dst_stride")
FROM_UB = WRAPPER.family(
    reaches=_BLOCK_BURSTS,
    operands=ends(POINTER) | controls(_GAPPED),
    syntax="$source, $destination, $len_burst nburst($n_burst, $src_stride, $dst_stride) {attrs} : "
    + typed(f"source destination {_GAPPED}"),
)
FROM_UB.op(
    "mte_ub_ub",
    "Copies bursts within UB. Their length, and the gaps between them, count 32-byte blocks.",
    facts=_WITHIN_UB_FIELDS,
    pipe=Pipe.V,
    rules=_UB_TO_UB,
)
FROM_UB.op(
    "mte_ub_l1",
    "Copies bursts from UB to L1. Their length, and the gaps between them, count 32-byte blocks.",
    facts=_BETWEEN_MEMORIES_FIELDS,
    pipe=Pipe.MTE3,
    rules=_UB_TO_L1,
)


def _small_c0_is_narrow(op: Site) -> Faults:
    columns = op["d_value"].constant
    if op["smallc0_en"].constant and columns is not None and not 0 <= columns <= _SMALL_C0_COLUMNS:
        message = f"{describe('d_value', op['d_value'])} is {columns}, but with smallc0_en set"
        yield Fault("operand-value", f"{message} it is at most {_SMALL_C0_COLUMNS}", "d_value")


def _small_c0_fits(op: OpLike, given: Given) -> Iterator[Misfit]:
    if given.number("smallc0_en"):
        what = "`d_value`, with `smallc0_en` set,"
        yield from overflow("d_value", what, given.number("d_value"), _SMALL_C0_COLUMNS)


_MATRIX_FIELDS = widths(n_value=16, d_value=21), Encodes(_small_c0_fits)
_GROUP_STRIDES = "dst_loop2_stride dst_loop3_stride dst_loop4_stride"
_GROUP = f"group_count {_GROUP_STRIDES}"
WRAPPER.op(
    "mte_gm_l1_frac",
    "Loads `n_value` x `d_value` matrices from global memory into L1, packing them into NZ "
    "fractals. Source strides count bytes, and destination strides 32-byte blocks.",
    reaches=bursts.into_fractals,
    facts=[
        *_MATRIX_FIELDS,
        widths(src_inner_stride=GM_STRIDE_BITS, src_outer_stride=GM_STRIDE_BITS),
        widths(None, **dict.fromkeys(_GROUP.split(), 16)),
    ],
    operands=ends(BUFFER)
    | controls(f"n_value d_value src_inner_stride {_GROUP} l2_cache_ctrl")
    | {"smallc0_en": I1, "src_outer_stride": I64.optional},
    attributes={"mode": enum(CUBE_LOAD_FRAC_MODE)},
    syntax=[
        f"$source, $destination, {mode}@mode={mode}, shape($n_value, $d_value), "
        "src_layout($src_inner_stride[?, $src_outer_stride?]), "
        f"dst_group({values(_GROUP)}), ctrl($l2_cache_ctrl, $smallc0_en) {{attrs}} : "
        f"!source, !destination, {mode}, shape !n_value, !d_value, "
        "src_layout(!src_inner_stride[?, !src_outer_stride?]), "
        f"dst_group {typed(_GROUP)}, ctrl !l2_cache_ctrl, !smallc0_en~all_typed"
        for mode in CUBE_LOAD_FRAC_MODE.cases
    ],
    pipe=Pipe.MTE2,
    rules=[
        *_from_gm(Space.MAT),
        constant_in(f"src_inner_stride src_outer_stride {_GROUP_STRIDES}", NON_NEGATIVE),
        constant_in("group_count", POSITIVE),
        _small_c0_is_narrow,
    ],
)

INSTRUCTION = VPTO_LEVEL.family("DMA instructions")

_GM_TO_UB = (
    ends(BUFFER)
    | controls("sid n_burst len_burst left_padding_count right_padding_count")
    | {"data_select_bit": I1}
    | controls("l2_cache_ctl gm_stride ub_stride")
)
INSTRUCTION.op(
    "copy_gm_to_ubuf",
    "Copies `n_burst` rows of `len_burst` bytes from global memory to UB, inside the loops that "
    "the `outtoub` registers describe.",
    reaches=bursts.rows_into_ub(End("gm_stride"), End("ub_stride")),
    facts=bursts.row_fields(End("gm_stride"), End("ub_stride")),
    operands=_GM_TO_UB,
    syntax=in_order(_GM_TO_UB),
    hints=["has_pad"],
    pipe=Pipe.MTE2,
    rules=_from_gm(Space.VEC),
)
_UB_TO_GM = ends(BUFFER) | controls(
    "sid n_burst len_burst l2_cache_ctl burst_dst_stride burst_src_stride"
)
INSTRUCTION.op(
    "copy_ubuf_to_gm",
    "Copies `n_burst` rows of `len_burst` bytes from UB to global memory, inside the loops that "
    "the `ubtoout` registers describe.",
    reaches=bursts.rows_between(End("burst_src_stride"), End("burst_dst_stride")),
    facts=bursts.row_fields(End("burst_dst_stride"), End("burst_src_stride")),
    operands=_UB_TO_GM,
    syntax=in_order(_UB_TO_GM),
    pipe=Pipe.MTE3,
    rules=[
        not_in("source", GLOBAL, Space.VEC),
        not_in("destination", (Space.VEC,), Space.GM),
        *SAME_WIDTH,
    ],
)
_GM_TO_L1 = ends(POINTER) | controls(_GAPPED)
INSTRUCTION.op(
    "copy_gm_to_cbuf",
    "Copies bursts from global memory to L1, inside the loops that the `outtol1` registers "
    "describe.",
    reaches=bursts.rows_between(End("src_stride"), End("dst_stride")),
    facts=bursts.row_fields(End("src_stride"), End("dst_stride")),
    operands=_GM_TO_L1,
    syntax=in_order(_GM_TO_L1),
    pipe=Pipe.MTE2,
)

_ON_CHIP = ends(POINTER) | controls(f"sid {_GAPPED}")
ON_CHIP = INSTRUCTION.family(operands=_ON_CHIP, syntax=in_order(_ON_CHIP), reaches=_BLOCK_BURSTS)
ON_CHIP.op(
    "copy_ubuf_to_ubuf",
    "Copies bursts of 32-byte blocks within UB.",
    facts=_WITHIN_UB_FIELDS,
    pipe=Pipe.V,
    rules=_UB_TO_UB,
)
ON_CHIP.op(
    "copy_ubuf_to_cbuf",
    "Copies bursts of 32-byte blocks from UB to L1.",
    facts=_BETWEEN_MEMORIES_FIELDS,
    pipe=Pipe.MTE3,
    rules=_UB_TO_L1,
)
ON_CHIP.op(
    "copy_cbuf_to_ubuf",
    "Copies bursts of 32-byte blocks from L1 to UB.",
    facts=_BETWEEN_MEMORIES_FIELDS,
    pipe=Pipe.MTE1,
    rules=_L1_TO_UB,
)

_TO_FRACTALS = (
    ends(POINTER)
    | controls("sid loop1_src_stride l2_cache_ctrl n_value d_value loop4_src_stride")
    | {"smallc0_en": I1}
)
TO_FRACTALS = INSTRUCTION.family(
    operands=_TO_FRACTALS,
    syntax=in_order(_TO_FRACTALS),
    pipe=Pipe.MTE2,
    facts=[
        *_MATRIX_FIELDS,
        widths(loop1_src_stride=GM_STRIDE_BITS, loop4_src_stride=GM_STRIDE_BITS),
    ],
)
TO_FRACTALS.op(
    "copy_gm_to_cbuf_multi_nd2nz",
    "Packs row-major matrices from global memory into L1 fractals, placed by `set_mte2_nz_para`.",
    reaches=bursts.into_placed_fractals(is_transposed=False),
)
TO_FRACTALS.op(
    "copy_gm_to_cbuf_multi_dn2nz",
    "Packs column-major matrices from global memory into L1 fractals, placed by "
    "`set_mte2_nz_para`.",
    reaches=bursts.into_placed_fractals(is_transposed=True),
)


def _word_is_element(op: Site) -> Faults:
    word, element = op.attr("fill_word_bits"), op.element("dst")
    if word != element.bits:
        message = f"`fill_word_bits` is {word}, but {describe('dst', op['dst'])} holds {element}"
        yield Fault(
            "attribute-value", f"{message}; their widths must be the same", "fill_word_bits"
        )


_FILL_GEOMETRY = "repeat_times block_num_32b dst_gap_32b"
_PATTERN = {"raw_value": I32} | controls(_FILL_GEOMETRY)
FILL = VPTO_LEVEL.family(
    "Filling L1",
    attributes={"fill_word_bits": INT64},
    reaches={"dst": Computed(bursts.filled_runs, BLOCK_BYTES)},
    facts=[widths(None, **dict.fromkeys(_FILL_GEOMETRY.split(), FILL_FIELD_BITS))],
    pipe=Pipe.MTE2,
    rules=[
        in_space("dst", Space.MAT),
        attribute_in("fill_word_bits", (16, 32)),
        constant_in(_FILL_GEOMETRY, range(2**FILL_FIELD_BITS)),
    ],
)
_FILL_AT_OFFSET = {"dst": BUFFER.write, "byte_offset": I64} | _PATTERN
FILL.op(
    "raw_fill_l1",
    "Writes a 16- or 32-bit pattern over runs of 32-byte blocks in L1, from `byte_offset` on.",
    operands=_FILL_AT_OFFSET,
    syntax=in_order(_FILL_AT_OFFSET),
    rules=[constant_in("byte_offset", multiples_of(BLOCK_BYTES))],
)
_FILL = {"dst": POINTER.write} | _PATTERN
FILL.op(
    "create_cbuf_matrix",
    "Writes a pattern, one element wide, over runs of 32-byte blocks in L1.",
    operands=_FILL,
    syntax=in_order(_FILL),
    rules=[element_types("dst", "ui16 ui32"), _word_is_element],
)
