"""The enumerations that attributes take their values from."""

from collections.abc import Mapping
from typing import NamedTuple

from compiler.versions import Lifetime, added_in


class Enum(NamedTuple):
    """`style` is how a value is written in full:

    angled: `#pto.pipe<PIPE_V>`;  bare: `#pto<cmp lt>`;  i64 or i32: `2 : i64`;
    flags: as angled, with several values.
    """

    name: str
    doc: str
    cases: dict[str, int]
    style: str
    lifetimes: Mapping[str, Lifetime] = {}  # of the cases that only some releases have
    older_names: Mapping[str, str] = {}  # for such a case, one that means the same in all releases

    @property
    def is_numbered(self) -> bool:
        return self.style in ("i64", "i32")

    def spell(self, case: str) -> str:
        if self.is_numbered:
            return f"{self.cases[case]} : {self.style}"
        dialect, _, mnemonic = self.name.partition(".")
        return f"#{dialect}<{mnemonic} {case}>" if self.style == "bare" else f"#{self.name}<{case}>"

    def case_numbered(self, number: int) -> str | None:
        return next((case for case, value in self.cases.items() if value == number), None)


ENUMS: dict[str, Enum] = {}


def declare_enum(name: str, doc: str, cases: str, style: str) -> Enum:
    """Cases count up from zero, or from the last `case=number`, as in C."""
    numbers: dict[str, int] = {}
    number = -1
    for entry in cases.split():
        case, _, given = entry.partition("=")
        numbers[case] = number = int(given) if given else number + 1
    ENUMS[name] = Enum(name, doc, numbers, style)
    return ENUMS[name]


def _angled(mnemonic: str, doc: str, cases: str) -> Enum:
    return declare_enum(f"pto.{mnemonic}", doc, cases, "angled")


def _bare(mnemonic: str, doc: str, cases: str) -> Enum:
    return declare_enum(f"pto.{mnemonic}", doc, cases, "bare")


ACC_PHASE = _bare(
    "acc_phase",
    "Which part of a split accumulation a matrix multiply is.",
    "unspecified partial=2 final",
)
ACC_STORE_ATOMIC_OP = _bare(
    "acc_store_atomic_op", "How an atomic accumulator store combines with memory.", "add max min"
)
ACC_STORE_ATOMIC_TYPE = _bare(
    "acc_store_atomic_type",
    "The element type of an atomic accumulator store.",
    "f32=1 f16 s16 s32 s8 bf16",
)
ACC_STORE_MODE = _bare(
    "acc_store_mode", "The layout change made while an accumulator is stored.", "nz2nd nz2dn nz2nz"
)
ACC_STORE_SAT_MODE = _bare(
    "acc_store_sat_mode",
    "What an accumulator store does with values out of range.",
    "sat nosat sat_preserve_nan",
)
ACC_STORE_UB_DST_MODE = _bare(
    "acc_store_ub_dst_mode",
    "How an accumulator is shared between the two vector cores.",
    "single split_m split_n",
)
ACC_TO_VEC_MODE = _angled(
    "acc_to_vec_mode",
    "Which vector cores receive an accumulator.",
    "single_mode_vec0 single_mode_vec1 dual_mode_split_m dual_mode_split_n",
)
ADDRESS_SPACE = _angled("address_space", "A memory.", "zero gm mat left right acc vec bias scaling")
ATOMIC_TYPE = _bare("atomic_type", "Whether a store overwrites or adds.", "atomic_none atomic_add")
BLAYOUT = _angled("blayout", "The order of a tile's boxes.", "row_major col_major")
BRIDGE_CORE = _angled("bridge_core", "The core that runs a C++ routine.", "any vector cube")
BRIDGE_ENTRY = _angled(
    "bridge_entry",
    "A C++ routine that VPTO code can call.",
    "pipe_init pipe_push=2 pipe_pop pipe_free cube_tmatmul print_f32 print_i64 print_u64 "
    "print_string print_init print_finish cube_tmatmul_acc",
)
CMP = _bare("cmp", "A comparison.", "eq ne lt le gt ge")
COALESCE = _bare("coalesce", "Whether an index picks a row or one element.", "row elem")
COMPACT_MODE = _angled(
    "compact_mode", "How tightly a tile's valid part is packed.", "null normal row_plus_one"
)
CONV_LAYOUT = _angled(
    "conv_layout",
    "The order of a convolution tile's dimensions.",
    "nc1hwc0 ndc1hwc0 fractal_z fractal_z_3d nchw nhwc gnchw gnc1hwc0 ncdhw",
)
CUBE_LOAD_FRAC_MODE = _bare(
    "cube_load_frac_mode", "The source layout of a load into fractals.", "nd2nz dn2nz"
)
DCCI_CACHE_LINE = _angled(
    "dcci_cache_line",
    "How much of the data cache is cleaned.",
    "SINGLE_CACHE_LINE ENTIRE_DATA_CACHE",
)
DCCI_DST = _angled(
    "dcci_dst",
    "Which cache lines are cleaned.",
    "CACHELINE_ALL CACHELINE_UB CACHELINE_OUT CACHELINE_ATOMIC",
)
DSB_MEM = _angled("dsb_mem", "The accesses that a data barrier waits for.", "ALL DDR UB SEQ")
EVENT = _angled(
    "event",
    "One of the flags between two pipes.",
    "EVENT_ID0 EVENT_ID1 EVENT_ID2 EVENT_ID3 EVENT_ID4 EVENT_ID5 EVENT_ID6 EVENT_ID7",
)
FENCE_SCOPE = _angled("fence_scope", "The memory that a fence orders.", "local_memory gm all")
FMATRIX_MODE = _angled(
    "fmatrix_mode",
    "Which set of feature map registers is used, and whether `pto.timg2col` fills it itself.",
    "a_auto b_auto a_manual b_manual",
)
FUNC_CORE_TYPE = _angled(
    "func_core_type", "The cores that a function needs.", "AIC=1 AIV MIX AIC_OR_AIV"
)
GATHER_OOB = _bare(
    "gather_oob", "What a gather reads for an index out of bounds.", "undefined clamp wrap zero"
)
KERNEL_KIND = _angled("kernel_kind", "The core that runs a function.", "cube vector")
L1CACHE = _angled("l1cache", "Whether a thread's access uses the L1 cache.", "uncache cache")
LAYOUT = _angled(
    "layout", "How a view's elements lie in global memory.", "nd dn nz mx_a_zz mx_b_nn"
)
_L2_RETENTION = "normal_first_victim normal_last_victim normal_persistent"
LOAD_L2_HINT = _angled(
    "load_l2_hint",
    "How long the L2 cache keeps what a tile load reads.",
    f"{_L2_RETENTION} not_alloc_keep=4 not_alloc_clean not_alloc_drop",
)
STORE_L2_HINT = _angled(
    "store_l2_hint",
    "How long the L2 cache keeps what a tile store writes.",
    f"{_L2_RETENTION} not_alloc_clean=4",
)
LOAD_CACHE_POLICY = _angled(
    "load_cache_policy", "Whether a tile load goes through the L2 cache.", "default l2_bypass"
)
LD_L2CACHE = _angled(
    "ld_l2cache",
    "The L2 cache policy of a load.",
    "nmfv nmlv nmprs nmpref nakeep naclean nadrop idsfv=8 idslv idsprs idspref exfv exlv "
    "exprs expref",
)
MAD_SAT_MODE = _bare("mad_sat_mode", "Whether a matrix multiply saturates.", "sat nosat")
MAD_UNIT_FLAG_MODE = _bare(
    "mad_unit_flag_mode",
    "How a matrix multiply hands blocks to the fixpipe.",
    "check_only check_and_set",
)
MASK_PATTERN = _angled(
    "mask_pattern",
    "The elements kept from each group, lowest bit first.",
    "P0101=1 P1010 P0001 P0010 P0100 P1000 P1111",
)
MEMBAR = _angled(
    "membar",
    "The earlier and later accesses that a memory barrier orders.",
    "VV_ALL VST_VLD VLD_VST VST_VST VS_ALL VST_LD VLD_ST VST_ST SV_ALL ST_VLD LD_VST ST_VST "
    "SS_ALL ST_LD LD_ST ST_ST",
)
MODULE_CORE_TYPE = _angled("module_core_type", "The cores that a module needs.", "AIC=1 AIV MIX")
MX_GROUP_AXIS = _bare(
    "mx_group_axis", "The axis along which elements share a scale.", "axis0 axis1"
)
NOTIFY_OP = _bare("notify_op", "How a signal is written.", "atomic_add set")
PADMODE = _angled("padmode", "What a load pads with.", "PadNull PadFirstElem PadValue")
PAD_VALUE = _angled("pad_value", "What fills a tile outside its valid part.", "null zero max min")
PIPE = _angled(
    "pipe",
    "An execution unit.",
    "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_MTE4 PIPE_MTE5 PIPE_V2 "
    "PIPE_FIX VIRTUAL_PIPE_MTE2_L1A VIRTUAL_PIPE_MTE2_L1B PIPE_NUM PIPE_UNASSIGNED=99",
)
PIPE_EVENT_TYPE, SYNC_OP_TYPE = (
    _angled(
        mnemonic,
        "A class of op, which stands for its pipe.",
        "TLOAD TSTORE_ACC TSTORE_VEC TMOV_M2L TMOV_M2S TMOV_M2B TMOV_M2V TMOV_V2M TMATMUL TVEC "
        "TVECWAIT_EVENT",
    )
    for mnemonic in ("pipe_event_type", "sync_op_type")
)
PRINT_FORMAT = _bare(
    "print_format",
    "The width and precision of printed elements.",
    "width8_precision4 width8_precision2 width10_precision6",
)
QUANT_PRE_MODE = _bare(
    "quant_pre_mode",
    "The conversion that the fixpipe applies to an accumulator.",
    "no_convert f32_f16 qf322hif8_pre_vec qf322hif8_pre_scalar qf322hif8_pre_hybrid_vec "
    "qf322hif8_pre_hybrid_scalar deqs32_int_vec deqs32_int_scalar req8_vec req8_scalar "
    "deqf16_vec deqf16_scalar qf322fp8_pre_vec qf322fp8_pre_scalar qf322f32_pre_vec "
    "qf322f32_pre_scalar f32_bf16 qf162b8_pre_vec qf162b8_pre_scalar qf162s4_pre_vec "
    "qf162s4_pre_scalar req4_vec req4_scalar qf322b8_pre_vec qf322b8_pre_scalar "
    "qf322s4_pre_vec qf322s4_pre_scalar deqs16_vec deqs16_scalar qf162s16_pre_vec "
    "qf162s16_pre_scalar qf322f16_pre_vec qf322f16_pre_scalar qf322bf16_pre_vec "
    "qf322bf16_pre_scalar qs322bf16_pre_vec qs322bf16_pre_scalar",
)
QUANT_SCALE_ALG = _bare("quant_scale_alg", "How a shared scale is chosen.", "ocp nv")
QUANT_TYPE = _bare("quant_type", "The quantised format.", "INT8_SYM INT8_ASYM MXFP8 MXFP4_E2M1")
REDUCE_OP = _bare("reduce_op", "How values from several devices are combined.", "sum max min")
RELU_PRE_MODE = _bare(
    "relu_pre_mode",
    "The activation that the fixpipe applies.",
    "no_relu normal_relu scalar_relu vector_relu pwl",
)
ROUNDING = _angled("rounding", "How a scalar conversion rounds.", "r a f c z o h")
ROUND_MODE = _bare(
    "round_mode", "How a tile conversion rounds.", "NONE RINT ROUND FLOOR CEIL TRUNC ODD CAST_RINT"
)
SATURATION = _angled("saturation", "Whether a scalar conversion saturates.", "nosat sat")
SATURATION_MODE = _bare("saturation_mode", "Whether a tile conversion saturates.", "ON OFF")
SCATTER_ATOMIC_OP = _bare(
    "scatter_atomic_op", "How a scatter combines with memory.", "none add max min"
)
SCATTER_CONFLICT = _bare(
    "scatter_conflict", "Which write wins when indices repeat.", "default last"
)
SCATTER_OOB = _bare(
    "scatter_oob", "What a scatter does with an index out of bounds.", "undefined skip clamp wrap"
)
SIGNEDNESS = _angled("signedness", "How signless integers are read.", "signed unsigned")
SLAYOUT = _angled(
    "slayout", "The order of elements inside a tile's box.", "none_box row_major col_major"
)
ST_L2CACHE = _angled(
    "st_l2cache",
    "The L2 cache policy of a store.",
    "nmfv nmlv nmprs nmred naci napw napi nared wbhfv wbhlv wbhprs wbhred wtsfv wtslv wtsprs "
    "wtsred",
)
ST_PHASE = _bare(
    "st_phase", "Which part of a split accumulation a store drains.", "unspecified partial=2 final"
)
SYNC_ALL_MODE = _angled(
    "sync_all_mode", "Whether cores meet by hardware flags or through memory.", "hard soft"
)
SYNC_CORE_TYPE = _angled(
    "sync_core_type", "The cores that take part in a barrier.", "aiv_only aic_only mix"
)
TF32_MODE = _bare("tf32_mode", "How f32 is rounded to tf32.", "round_even round_away")
TINSERT_MODE = _angled(
    "tinsert_mode", "The number of parts in which an insert is made.", "split2=2 split4"
)
UNIT_FLAG_CTRL = _bare(
    "unit_flag_ctrl",
    "How the fixpipe waits for the matrix unit's blocks.",
    "off check_only=2 check_and_clear",
)
VEC_STORE_MODE = _bare("vec_store_mode", "The layout of a quantised result.", "nd nz")
WAIT_CMP = _bare("wait_cmp", "The comparison that a wait tests.", "eq ne gt ge lt le")

PRECISION = {
    function: _bare(
        f"{function}_precision",
        f"Whether `{function}` trades speed for accuracy.",
        "default high_precision",
    )
    for function in ("exp", "fmod", "log", "pow", "recip", "rem", "rsqrt", "sqrt")
}
_DIVISION_ALGORITHMS = (
    "intrinsic diff_compensation precision_1ulp_ftz_true precision_0ulp_ftz_true "
    "precision_0ulp_ftz_false precision_1ulp_ftz_false"
)
DIV_PRECISION = PRECISION["div"] = ENUMS["pto.div_precision"] = _bare(
    "div_precision",
    "How exact a quotient is, and whether subnormals are flushed to zero (`ftz`).",
    f"default high_precision {_DIVISION_ALGORITHMS}",
)._replace(
    lifetimes=dict.fromkeys(_DIVISION_ALGORITHMS.split(), added_in("0.70")),
    older_names={
        "intrinsic": "default",
        "precision_1ulp_ftz_true": "default",
        "precision_0ulp_ftz_false": "high_precision",
    },
)


def is_refined(precision: str | None) -> bool:
    """Whether a `precisionType` asks for more than the plain instruction gives."""
    return (
        precision is not None and DIV_PRECISION.older_names.get(precision, precision) != "default"
    )


# The parameters of `#pto.acc_push_epilogue`.
EPILOGUE_CASES = {
    "layout": tuple(ACC_STORE_MODE.cases),
    "quant": tuple(
        "no_convert f32_f16 f32_bf16 req8_scalar req8_vec deqf16_scalar deqf16_vec "
        "qf322b8_pre_scalar qf322b8_pre_vec qf322f16_pre_scalar qf322bf16_pre_scalar "
        "qs322bf16_pre_scalar qs322bf16_pre_vec qf322hif8_pre_scalar qf322fp8_pre_scalar".split()
    ),
    "relu": ("no_relu", "normal_relu"),
}

_FAST_MATH = "none reassoc nnan ninf nsz arcp contract afn fast"
OVERFLOW = declare_enum(
    "arith.overflow", "Wrap-around that cannot happen.", "none nsw nuw", "flags"
)
FAST_MATH = declare_enum("arith.fastmath", "Liberties with float results.", _FAST_MATH, "flags")
LLVM_FAST_MATH = declare_enum("llvm.fastmath", "Liberties with float results.", _FAST_MATH, "flags")
INTEGER_PREDICATE = declare_enum(
    "arith.cmpi", "An integer comparison.", "eq ne slt sle sgt sge ult ule ugt uge", "i64"
)
FLOAT_PREDICATE = declare_enum(
    "arith.cmpf",
    "A float comparison; the `u` ones hold when either side is NaN.",
    "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
    "i64",
)
ARITH_ROUNDING = declare_enum(
    "arith.rounding",
    "How a float is narrowed.",
    "to_nearest_even downward upward toward_zero to_nearest_away",
    "i32",
)

# The scalar `pto` ops have their own.
PTO_OVERFLOW = declare_enum("pto.overflow", OVERFLOW.doc, "none nsw nuw", "flags")
PTO_FAST_MATH = declare_enum("pto.fastmath", FAST_MATH.doc, _FAST_MATH, "flags")
SCALAR_PREDICATE = _angled(
    "scalar_cmp_predicate",
    "A comparison of scalars; those after `ge` are for floats only.",
    f"eq ne lt le gt ge {' '.join(FLOAT_PREDICATE.cases)}",
)
FLOAT_ROUNDING = declare_enum(
    "pto.float_rounding",
    "How a scalar conversion rounds.",
    f"{' '.join(ARITH_ROUNDING.cases)} to_odd hybrid",
    "i32",
)
