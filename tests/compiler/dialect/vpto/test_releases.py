"""What releases after 0.60 added to VPTO and VMI, and what they took away."""

import numpy as np
import pytest

from compiler.diagnostics import CompileError, apply_edits
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.writer import encode_module
from tests.compiler.emit.llvm.harness import F32, assert_assembles, calls, kernel_ir, on_register
from tests.support import (
    codes,
    expanded,
    findings,
    kernel,
    module_of,
    printed,
    round_trip,
    run_on_ub,
)

TYPES = {
    "u": "ub<f32>", "g": "gm<i32>", "s": "l1<f16>", "d": "l0a<f16>", "r": F32, "m": "mask<b32>",
    "b": "vreg<256xi8>", "v": "vmi.vreg<64xf32>", "w": "vmi.vreg<64xui32>",
    "h": "vmi.vreg<64xui16>", "k": "vmi.mask<64xpred>",
    "e": "l0b<f16>", "c": "l0c<f32>", "q": "!pto.dma_session<sdma>",
    "i": "index", "j": "i32", "n": "i64", "t": "i16", "x": "f32",
}  # fmt: skip
PLAIN = "{precisionType = #pto<div_precision intrinsic>}"
EXACT = "{precisionType = #pto<div_precision precision_0ulp_ftz_false>}"


def program(statement):
    """`$r` stands for the type of `%r`."""
    for name, type in TYPES.items():
        statement = statement.replace(f"${name}", type)
    arguments = ", ".join(f"%{name}: {type}" for name, type in TYPES.items())
    return kernel(expanded(statement), expanded(arguments))


# Each statement, and what means the same in the releases that lack it.
ADDED = {
    "pto.vlds %u[%i] : $u, index -> $r": "pto.vlds %u[%i] : $u -> $r",
    "pto.vsts %r, %u[%i], %m : $r, $u, index, $m": "pto.vsts %r, %u[%i], %m : $r, $u, $m",
    "pto.vexpdif %r, %r, %m : $r, $r, $m -> $r": 'pto.vexpdif %r, %r, %m, "ODD" : $r, $r, $m -> $r',
    f"pto.vdiv %r, %r, %m {PLAIN} : $r, $r, $m -> $r": "pto.vdiv %r, %r, %m : $r, $r, $m -> $r",
    f"pto.vdiv %r, %r, %m {EXACT} : $r, $r, $m -> $r": None,
    "pto.redux_addf %x : f32 -> f32": "pto.redux_add %x : f32 -> f32",
    "pto.redux_mini %j unsigned : i32 -> i32": "pto.redux_min %j unsigned : i32 -> i32",
    "pto.shuffle_idx %j, %j {bound = 7 : i32} : i32, i32 -> i32": None,
    "pto.set_padding %n": None,
    "pto.session_init %g : $g -> !pto.dma_session<urma>": None,
    "pto.sdma_gm_gm %g, %g, %n session(%q) {block_bytes = 64 : i64, soft_put} : $g, $g, i64, $q -> gm<i64>": None,
    "pto.mad %d, %e, %c, %n, %n, %n acc_init(%j) : $d, $e, $c, i64, i64, i64, i32": None,
    f"pto.mte_l1_l0a_3d %s, %d{', %n' * 18} : $s, $d": None,
    f"pto.mte_l1_l0a_3d %s, %d{', %n' * 20} {{transpose = true}} : $s, $d": None,
    f"pto.load_l1_to_l0a_3d %s, %d{', %n' * 11} {{element_type = f16}} : $s, $d": None,
    "pto.ctrl_state_guard controlled_bits(3) required_bits(1) {\npto.set_atomic_add\n}": None,
    "pto.bridge.call <pipe_push>(%n, %j : i64, i32) {instance = @push}": None,
    "pto.bridge.call <pipe_pop> {spec = #pto.bridge_pipe_spec<slotNum = 2, consumer = <!pto.tile_buf<vec, 8x8xf32>>>} -> i64": None,
    "pto.bridge.object.create <pipe_init>(%n : i64) -> i64": None,
    "pto.bridge.instance @push <pipe_push> core <cube>": None,
    "pto.vmi.vload %u[%i] : $u, index -> $v": "pto.vmi.vload %u[%i] : $u -> $v",
    "pto.vmi.vload %u[%i], %t : $u -> $v": None,
    "pto.vmi.vload %u[%i], %i {group = 2} : $u, index -> $v": "pto.vmi.vload %u[%i], %i {group = 2 : i64} : $u -> $v",
    "pto.vmi.vstore %v, %u[%i] : $v, $u, index": "pto.vmi.vstore %v, %u[%i] : $v, $u",
    "pto.vmi.vstore %v, %u[%i], %t : $v, $u": None,
    "pto.vmi.vstore %v, %u[%i], %t, %k : $v, $u, index, $k": None,
    'pto.vmi.vstore %v, %u[%i], %k {pmode = "merge"} : $v, $u, $k': "pto.vmi.vstore %v, %u[%i], %k : $v, $u, $k",
    "pto.vmi.group_store %v, %u[%i], %i {num_groups = 2 : i64} : $v, $u, index": "pto.vmi.group_store %v, %u[%i], %i {num_groups = 2 : i64} : $v, $u",
    "pto.vmi.stride_store %v, %u[%i], %t, %k : $v, $u, i16, $k": None,
    "pto.vmi.andi %w, %w, %k : $w, $w, $k -> $w": "pto.vmi.vand %w, %w, %k : $w, $w, $k -> $w",
    "pto.vmi.not %w, %k : $w, $k -> $w": "pto.vmi.vnot %w, %k : $w, $k -> $w",
    f"pto.vmi.vdiv %v, %v {EXACT} : $v, $v -> $v": None,
    "pto.vmi.vzip %h, %h : $h, $h -> $v": None,
    "pto.vmi.vsubc %w, %w, %k : $w, $w, $k -> $w, $k": None,
}  # fmt: skip
REMOVED = {
    "pto.fmax %x, %x : f32, f32 -> f32": "pto.maxf %x, %x : f32",
    "pto.absf %x : f32 -> f32": "pto.absf %x : f32",
    "pto.convert %x round(c) sat signed : f32 -> i32": "pto.ftoi %x signed round(c) sat : f32 -> i32",
    "pto.convert %x round(o) nosat : f32 -> f16": "pto.ftof %x round(o) : f32 -> f16",
    "pto.redux_add %j signed : i32 -> i32": "pto.redux_addi %j : i32 -> i32",
    "pto.redux_max %x : f32 -> f32": "pto.redux_maxf %x : f32 -> f32",
    "pto.atomic_add %g, %j l2cache(nmfv) signed : $g, i32 -> i32": "pto.atomic_add %g, %j l2cache(nmfv) : $g, i32 -> i32",
    "pto.vcmax %b, %m : $b, $m -> $b": None,
    "pto.vmi.vload %u[%i], %t, %t : $u -> $v": None,
    'pto.vmi.vload %u[%i] {dist_mode = "brc"} : $u -> $v': None,
}  # fmt: skip


@pytest.mark.parametrize(
    ("statement", "other", "has_it", "lacks_it"),
    [(*pair, "0.77", "0.60") for pair in ADDED.items()]
    + [(*pair, "0.60", "0.77") for pair in REMOVED.items()],
)
def test_each_release_takes_its_own_spelling(statement, other, has_it, lacks_it):
    text = program(statement)
    assert codes(text, "a5") == codes(text, "a5", version=has_it) == []
    round_trip(text, "a5")
    assert printed(decode_module(encode_module(module_of(text, "a5"))), "a5") == printed(text, "a5")
    (found,) = findings(text, "a5", version=lacks_it)
    assert found.code == "wrong-version"
    fixed = [apply_edits(text, fix.edits) for fix in found.fixes]
    assert fixed == ([program(other)] if other else [])


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("pto.shuffle_up %j, %j {width = 16 : i32, bound = 16 : i32} : i32, i32 -> i32", "attribute-value"),
        ("pto.sdma_gm_gm %g, %u, %n session(%q) : $g, $u, i64, $q -> gm<i64>", "memory-space"),
        ("pto.redux_addi %x : f32 -> f32", "operand-type"),
        ("pto.vmi.vzip %w, %w : $w, $w -> $v", "element-type"),
        (f"pto.mte_l1_l0a_3d %d, %d{', %n' * 18} : $d, $d", "memory-space"),
        (f"pto.mte_l1_l0a_3d %s, %d, #2:i64, %n, #3:i64{', #1:i64' * 6}{', #0:i64' * 6}, %n, %n, %n : $s, $d", "operand-value"),
    ],
)  # fmt: skip
def test_what_no_release_takes(statement, code):
    assert codes(program(statement), "a5") == [code]


def test_f16_lanes_still_need_a_part():
    types = "vreg<128xf16>, vreg<128xf16>, mask<b16>"
    text = kernel(
        expanded(f"%e = pto.vexpdif %a, %a, %m : {types} -> {F32}"),
        expanded("%a: vreg<128xf16>, %m: mask<b16>"),
    )
    assert codes(text, "a5") == ["missing-attribute"]


def test_no_part_is_the_odd_one_in_llvm():
    without, odd = (
        on_register(f"pto.vexpdif %v, %v, %m{part} : {F32}, {F32}, mask<b32>", F32, F32)
        for part in ("", ', "ODD"')
    )
    assert without == odd


def test_the_bound_of_a_shuffle_is_in_its_control_word():
    ir = kernel_ir(
        """pto.section.simt<<<32, 1, 1>>> {
          %t = pto.get_tid_x : i32
          %r = pto.shuffle_down %t, #1:i32 {width = 16 : i32, bound = 7 : i32} : i32, i32 -> i32
          pto.stg %r, %g[#0:index] : gm<i32>, index, i32
        }""",
        "%g: gm<i32>",
    )
    assert f"shfl.down.i32(_, {16 << 16 | 7 << 8 | 1})" in calls(ir)


def test_a_guard_sets_and_restores_ctrl():
    body = "pto.ctrl_state_guard controlled_bits(6) required_bits(2) {\npto.set_padding #9:i64\n}"
    ir = kernel_ir(body)
    assert calls(ir) == ["GET.CTRL()", "SET.CTRL(_)", "SET.PADDING(9)", "SET.CTRL(_)"]
    assert_assembles(ir)


def test_an_unfolding_load_is_refused_in_llvm():
    with pytest.raises(CompileError, match="_3d` in LLVM IR"):
        kernel_ir(
            f"pto.mte_l1_l0a_3d %s, %d{', %n' * 18} : l1<f16>, l0a<f16>",
            "%s: l1<f16>, %d: l0a<f16>, %n: i64",
            "pto.kernel, pto.kernel_kind = #pto.kernel_kind<cube>",
        )


VMI_F32 = "vmi.vreg<64xf32>"
DIVISIONS = [
    f"""%m = pto.pset_b32 "PAT_ALL" : mask<b32>
    %a = pto.vlds @ub<f32>:0[#0:index] : ub<f32>, index -> {F32}
    %b = pto.vlds @ub<f32>:0[#64:index] : ub<f32>, index -> {F32}
    %q = pto.vdiv %a, %b, %m {EXACT} : {F32}, {F32}, mask<b32> -> {F32}
    pto.vsts %q, @ub<f32>:4096[#0:index], %m : {F32}, ub<f32>, index, mask<b32>""",
    f"""%a = pto.vmi.vload @ub<f32>:0[#0:index] : ub<f32>, index -> {VMI_F32}
    %b = pto.vmi.vload @ub<f32>:0[#64:index] : ub<f32>, index -> {VMI_F32}
    %q = pto.vmi.vdiv %a, %b {EXACT} : {VMI_F32}, {VMI_F32} -> {VMI_F32}
    pto.vmi.vstore %q, @ub<f32>:4096[#0:index] : {VMI_F32}, ub<f32>, index""",
]


@pytest.mark.parametrize("body", DIVISIONS)
@pytest.mark.parametrize("lowered", [False, True])
def test_an_exact_division_of_registers(body, lowered):
    source = np.random.default_rng(0).normal(size=128).astype(np.float32)
    source[[0, 64]], found = [3e-40, 7e-41], np.zeros(64, np.float32)
    run_on_ub(f"pto.vecscope {{\n{body}\n}}", source, found, lowered=lowered)
    assert np.array_equal(found, source[:64] / source[64:])


@pytest.mark.parametrize("body", DIVISIONS)
def test_an_exact_division_is_refined_in_llvm(body):
    ir = kernel_ir(f"pto.vecscope {{\n{body}\n}}")
    assert any(call.startswith("vmula") for call in calls(ir))


def test_the_low_half_comes_first():
    half = "vmi.vreg<64xi16>"
    source, found = np.arange(64, dtype=np.int32) + (7 << 16), np.zeros(128, np.int16)
    body = f"""%w = pto.vmi.vload @ub<i32>:0[#0:index] : ub<i32> -> vmi.vreg<64xi32>
        %low, %high = pto.vmi.vunzip %w : vmi.vreg<64xi32> -> {half}, {half}
        pto.vmi.vstore %low, @ub<i16>:4096[#0:index] : {half}, ub<i16>
        pto.vmi.vstore %high, @ub<i16>:4096[#64:index] : {half}, ub<i16>"""
    run_on_ub(body, source, found)
    assert found.tolist() == [*range(64), *[7] * 64]


def test_inactive_lanes_of_an_interleave_are_zero():
    source, found = np.arange(1, 65, dtype=np.float32), np.ones(64, np.float32)
    pair, mask = f"{VMI_F32}, {VMI_F32}", "vmi.mask<64xpred>"
    body = f"""%a = pto.vmi.vload @ub<f32>:0[#0:index] : ub<f32> -> {VMI_F32}
        %m = pto.vmi.create_mask #3:index : index -> {mask}
        %low, %high = pto.vmi.vintlv %a, %a, %m : {pair}, {mask} -> {pair}
        pto.vmi.vstore %high, @ub<f32>:4096[#0:index] : {VMI_F32}, ub<f32>"""
    run_on_ub(body, source, found)
    assert found.tolist() == [33, 33, 34, *[0] * 61]


@pytest.mark.parametrize(
    ("clauses", "fields"),
    [("acc_init(#1:i32)", 1 << 63), ("unit_flag_value(#3:i32) acc_init(#0:i32)", 3 << 55)],
)
def test_run_time_flags_of_a_multiply_are_packed(clauses, fields):
    ir = kernel_ir(
        f"pto.mad %a, %b, %c, #1:i64, #0:i64, #0:i64 {clauses}"
        f" : l0a<f16>, l0b<f16>, l0c<f32>, i64, i64, i64{', i32' * len(clauses.split())}",
        "%a: l0a<f16>, %b: l0b<f16>, %c: l0c<f32>",
        "pto.kernel, pto.kernel_kind = #pto.kernel_kind<cube>",
    )
    (multiply,) = (call for call in calls(ir) if call.startswith("MAD"))
    assert int(multiply[:-1].split()[-1]) % 2**64 == fields | 1


def test_a_multiply_without_them_keeps_its_generic_form():
    text = program("pto.mad %d, %e, %c, %n, %n, %n : $d, $e, $c, i64, i64, i64")
    assert "operandSegmentSizes" not in printed(text, "a5", generic=True)
