"""Each operand stands where the signature in pto-isa's `pto_instr.hpp` wants it.

Most operands of an op may have one type, so a C++ compiler would not notice two that are swapped.
"""

import re
from functools import cache

import pytest

from compiler.dialect.builder import Builder
from compiler.dialect.registry import all_ops, lookup
from compiler.emit.cpp.module import emit_cpp
from compiler.emit.cpp.ops import EMITTERS
from compiler.targets.a5 import A5
from tests.support import kernel, module_of

_SCALED = "a a_scale b b_scale"
# The operands of each overload, in the library's order. `;` starts a second call.
_ORDERS = {
    "tabs tneg tnot trelu texp tlog tsqrt trecip tfillpad trowexpand tcolexpand": ["dst src"],
    "tcolprod tcolmax tcolmin tload tprefetch": ["dst src"],
    "trsqrt tcolsum tcvt": ["dst src", "dst src tmp"],
    "trowsum trowprod trowmax trowmin trowargmax trowargmin": ["dst src tmp"],
    "tcolargmax tcolargmin ttrans": ["dst src tmp"],
    "tadd tsub tmul tdiv tmax tmin tand tor tshl tshr tfmod tcmp tconcat": ["dst src0 src1"],
    "tpartadd tpartmul tpartmax tpartmin tcolexpandadd tcolexpandsub": ["dst src0 src1"],
    "tcolexpandmul tcolexpanddiv tcolexpandmax tcolexpandmin tcolexpandexpdif": ["dst src0 src1"],
    "trowexpandadd trowexpandsub trowexpandmul trowexpanddiv trowexpandmax trowexpandmin "
    "trowexpandexpdif": ["dst src0 src1", "dst src0 src1 tmp"],
    "trem tprelu txor": ["dst src0 src1 tmp"],
    "tpow": ["dst base exp tmp", "dst base exp dst"],
    "tpows": ["dst src scalar tmp", "dst src scalar dst"],
    "taddc tsubc": ["dst src0 src1 ; dst dst src2"],
    "taddsc tsubsc": ["dst src0 scalar ; dst dst src1"],
    "tadds tsubs tdivs tmaxs tmins taxpy tfmods tands tors tshls tshrs tcmps": ["dst src scalar"],
    "tmuls": ["dst src0 scalar"],
    "tlrelu": ["dst src slope"],
    "trems txors": ["dst src scalar tmp"],
    "tpartargmax tpartargmin": ["dst src0 src1 dst_idx src0_idx src1_idx"],
    "tconcatidx": ["dst src0 src1 src0_idx src1_idx"],
    "tinterleave": ["dst1 dst0 src1 src0"],
    "tdeinterleave": ["dst1 dst0 src1 src0", "dst1 dst0 src0"],
    "tsel": ["dst mask src0 src1 tmp"],
    "tsels": ["dst mask src tmp scalar"],
    "texpands": ["dst scalar"],
    "tci": ["dst s", "dst s tmp"],
    "ttri": ["dst diagonal"],
    "trandom": ["dst key0 key1 counter0 counter1 counter2 counter3"],
    "tquant": ["dst src fp", "dst src fp offset", "dst src fp tmp offset"],
    "tquant.mx": ["dst src exp max scaling", "dst src exp max scaling exp_zz"],
    "tdequant": ["dst src scale offset"],
    "tsort32": ["dst src idx", "dst src idx tmp"],
    "tmrgsort": ["dsts srcs block_len", "dsts excuted tmp srcs_a srcs_b srcs_c"],
    "thistogram": ["dst src idx"],
    "tgather": ["dst src", "dst src indices tmp", "dst cdst src k_value"],
    "tgatherb": ["dst src offsets"],
    "tscatter": ["dst src", "dst src indexes"],
    "tgetval": ["src offset"],
    "tsetval": ["dst offset val"],
    "tmov tstore": ["dst src", "dst src fp", "dst src pre_quant_scalar"],
    "textract tinsert": [
        "dst src index_row index_col",
        "dst src fp index_row index_col",
        "dst src pre_quant_scalar index_row index_col",
    ],
    "timg2col": ["dst src pos_m pos_k"],
    "mgather": ["dst mem idx", "dst mem idx scratch"],
    "mscatter": ["mem src idx"],
    "tprint": ["src tmp"],
    "tget_scale_addr": ["dst src"],
    "tmatmul tgemv": ["dst lhs rhs"],
    "tmatmul.acc tgemv.acc": ["dst acc_in lhs rhs"],
    "tmatmul.bias tgemv.bias": ["dst a b bias"],
    "tmatmul.mx tgemv.mx": [f"dst {_SCALED}"],
    "tmatmul.mx.acc tgemv.mx.acc": [f"dst c_in {_SCALED}"],
    "tmatmul.mx.bias tgemv.mx.bias": [f"dst {_SCALED} bias"],
    "comm.tput comm.tget": ["dst src ping", "dst src ping pong"],
    "comm.tput_async comm.tget_async": ["dst src session"],
    "comm.tbroadcast comm.tscatter": ["group_a group_b ; src ping pong"],
    "comm.tgather": ["group_a group_b ; dst ping pong"],
    "comm.treduce": ["group_a group_b ; dst acc recv_ping recv_pong"],
    "comm.tnotify": ["signal value"],
    "comm.twait comm.ttest": ["signal cmp_value"],
}
CASES = [(op, order) for ops, orders in _ORDERS.items() for op in ops.split() for order in orders]

# An operand gets the first of these types that its declaration accepts.
_TYPES = [
    "!pto.tile_buf<vec, 16x16xf32>",
    "!pto.partition_tensor_view<16x16xf32>",
    "!pto.conv_tile_buf<mat, 1x1x8x6x16xf16, layout=#pto.conv_layout<nc1hwc0>>",
    *("f32", "i32", "index", "i64", "vector<4xi16>", "!pto.async_session"),
]
_ATTRIBUTES = {
    "tquant": {"quant_type": "INT8_SYM"},
    "tquant.mx": {"quant_type": "MXFP8"},
    **{f"comm.{name}": {"root": 0} for name in ("tbroadcast", "tscatter", "tgather", "treduce")},
}


@cache
def _parsed(type):
    return module_of(kernel("", f"%x: {type}")).nested("func.func")[0].body.args[0].type


def _cpp_of(name, operands):
    """The body for one op, whose operands are arguments with these names: `srcs_a` is in `srcs`."""
    spec = lookup(f"pto.{name}")
    roles = {each: each if each in spec.operands else each[:-2] for each in operands}
    types = {
        each: next(type for type in _TYPES if spec.operands[role].accepts(_parsed(type)))
        for each, role in roles.items()
    }
    if name.startswith("trowexpand") and "src1" in types:
        types["src1"] = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"
    module = module_of(kernel("", ", ".join(f"%the_{each}: {types[each]}" for each in roles)))
    (function,) = module.nested("func.func")
    parts = {role: [] for role in roles.values()}
    for role, argument in zip(roles.values(), function.body.args, strict=True):
        parts[role].append(argument)
    for result, kind in spec.results.items():
        if kind.least:
            possible = map(_parsed, ["f32", "i1", "!pto.async_event"])
            parts[result] = next(filter(kind.accepts, possible))
    Builder.before(function.body.last_op).op(spec.name, **parts, **_ATTRIBUTES.get(name, {}))
    return emit_cpp(module, A5).text.rpartition(" kernel(")[2].partition("\n")[2]


@pytest.mark.parametrize(("name", "order"), CASES)
def test_operands_are_passed_in_the_order_of_the_signature(name, order):
    expected = order.replace(";", "").split()
    assert re.findall(r"\bthe_(\w+)", _cpp_of(name, dict.fromkeys(expected))) == expected


def test_every_op_that_calls_the_library_with_several_operands_is_listed():
    calling = {
        name.removeprefix("pto.")
        for name, spec in all_ops().items()
        if spec.level == "tile" and name in EMITTERS and len(spec.operands) > 1
        if spec.pipe or name.startswith("pto.comm.t")
    }
    # No two operands of these can have one type.
    unmistakable = {"load", "store", "load_scalar", "store_scalar", "comm.test_async_event"}
    unmistakable |= {"talloc", "tpush", "tpop", "tfree"}
    assert calling - unmistakable == {name for name, _ in CASES}
