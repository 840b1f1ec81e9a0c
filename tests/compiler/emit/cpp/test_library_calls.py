"""The calls, types and guards that the C++ back end writes for tile code."""

import pytest

from compiler.chip import Arch
from compiler.dialect.attributes import number_attr
from compiler.dialect.registry import all_ops
from compiler.dialect.types import F32, F64, I64
from compiler.emit.cpp.module import emit_cpp
from compiler.emit.cpp.ops import EMITTERS
from compiler.emit.cpp.spelling import literal
from tests.support import codes, compiled, kernel, module_of, statement, underlined

TILE = "!pto.tile_buf<vec, 8x64xf32>"
WINDOW = "!pto.partition_tensor_view<8x64xf32>"
CPP_TILE = (
    "Tile<TileType::Vec, float, 8, 64, BLayout::RowMajor, 8, 64, SLayout::NoneBox, 512, "
    "PadValue::Null, CompactMode::Null>"
)
# The shared passes turn these into other ops, or only the VPTO back end has them.
NOT_EMITTED = """
    alloc_multi_tile multi_tile_get reserve_buffer import_reserved_buffer aic_initialize_pipe
    aiv_initialize_pipe talloc_to_aiv talloc_to_aic tpush_to_aiv tpush_to_aic tpop_from_aic
    tpop_from_aiv tfree_from_aic tfree_from_aiv record_event wait_event barrier_sync
    section.simt fusion_region yield taddrelu
""".split()


def lines(source, arch="a5", **options):
    return [line.strip() for line in compiled(source, arch, **options).splitlines()]


def copy_kernel(strides="%c64, %c1", attributes=""):
    return kernel(
        f"""
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c8 = arith.constant 8 : index
        %c64 = arith.constant 64 : index
        %all = pto.make_tensor_view %x, shape = [%c64, %c64], strides = [{strides}]
          : !pto.tensor_view<?x?xf32>
        %rows = pto.partition_view %all, offsets = [%n, %c0], sizes = [%c8, %c64]
          : !pto.tensor_view<?x?xf32> -> {WINDOW}
        %0 = pto.alloc_tile : {TILE} loc("query")
        pto.tload ins(%rows : {WINDOW}) outs(%0 : {TILE})
        """,
        "%x: !pto.ptr<f32>, %n: index",
        attributes,
    )


def test_every_tile_op_is_emitted_or_lowered_before():
    missing = {op.name for op in all_ops().values() if op.level == "tile"} - EMITTERS.keys()
    assert missing == {f"pto.{name}" for name in NOT_EMITTED}


def test_a_kernel_keeps_its_names_and_the_spellings_that_pypto_edits():
    assert lines(copy_kernel(attributes="pto.entry")) == [
        '#include "pto/pto-inst.hpp"',
        "using namespace pto;",
        "",
        'extern "C" __global__ AICORE void kernel(__gm__ float* x, int64_t n) {',
        "auto rows = GlobalTensor<float, pto::Shape<1, 1, 1, 8, 64>, "
        "pto::Stride<512, 512, 512, 64, 1>, pto::Layout::ND>(x + n * 64);",
        f"{CPP_TILE} query;",
        "TASSIGN(query, (uint64_t)0);",
        "TLOAD(query, rows);",
        "return;",
        "}",
    ]


def test_strides_that_are_not_known_are_passed_at_run_time():
    assert "pto::Stride<-1, -1, -1, -1, 1>(8 * n, 8 * n, 8 * n, n, 1));" in compiled(
        copy_kernel("%n, %c1")
    )


def test_each_line_knows_its_statement():
    source = copy_kernel()
    text, spans = emit_cpp(module_of(source), Arch.A3)
    origins = dict(zip(text.splitlines(), spans, strict=True))
    assert origins["using namespace pto;"] is None
    assert source[slice(*origins["  TLOAD(query, rows);"])].startswith("pto.tload")


@pytest.mark.parametrize(
    ("op", "call"),
    [
        ("texp ins(%a : {a}) outs(%d : {d})", "TEXP(d, a);"),
        (
            "texp ins(%a : {a}) outs(%d : {d}) {precisionType = #pto<exp_precision high_precision>}",
            "TEXP<pto::ExpAlgorithm::HIGH_PRECISION>(d, a);",
        ),
        ("tdivs ins(%a, %s : {a}, {s}) outs(%d : {d})", "TDIVS(d, a, s);"),
        ("tdivs ins(%s, %a : {s}, {a}) outs(%d : {d})", "TDIVS(d, s, a);"),
        ("tmov ins(%a : {a}) outs(%d : {d})", "TMOV(d, a);"),
        ("tstore ins(%a : {a}) outs(%w : {w})", "TSTORE(w, a);"),
        ("set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID2>]", "set_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);"),
    ],
)
def test_call(op, call):
    assert call in lines(statement(f"pto.{op}", a=TILE, d=TILE, s="f32", w=WINDOW))


def test_two_instructions_for_one_op_are_ordered_on_a3():
    source = statement(
        "pto.taddc ins(%a, %a, %c : {a}, {a}, {c}) outs(%d : {d})", a=TILE, c=TILE, d=TILE
    )
    assert "TADD(d, a, a);\n  pipe_barrier(PIPE_V);\n  TADD(d, d, c);" in compiled(source, "a3")
    assert "TADD(d, a, a);\n  TADD(d, d, c);" in compiled(source, "a5")
    assert codes(source.replace("outs(%d", "outs(%c"), "a5", "pipeline") == ["unsupported"]


def test_scalar_stores_are_flushed_on_the_core_that_made_them():
    source = kernel(
        "pto.store_scalar %v, %p[%i] : !pto.ptr<f32>, f32",
        "%p: !pto.ptr<f32>, %i: index, %v: f32",
        "pto.kernel_kind = #pto.kernel_kind<cube>",
    )
    assert lines(source)[4:-1] == [
        "#if defined(__DAV_CUBE__)",
        "p[i] = v;",
        "pipe_barrier(PIPE_ALL);",
        "dcci((__gm__ void*)0, cache_line_t::ENTIRE_DATA_CACHE);",
        "dsb((mem_dsb_t)0);",
        "return;",
        "#endif // __DAV_CUBE__",
    ]


def test_a_queue_of_tiles():
    source = kernel(
        f"""
        %q = pto.initialize_l2l_pipe {{dir_mask = 1, slot_size = 2048, slot_num = 4, flag_base = 2}}
          (%at : i32) -> !pto.pipe
        %t = pto.declare_tile -> {TILE}
        pto.tpop(%t, %q : {TILE}, !pto.pipe) {{split = 0}}
        pto.tfree(%t, %q : {TILE}, !pto.pipe) {{split = 0}}
        """,
        "%at: i32",
        "pto.kernel_kind = #pto.kernel_kind<vector>",
    )
    queue, split = "TPipe<2, Direction::DIR_C2V, 2048, 4, 2, true>", "TileSplitAxis::TILE_NO_SPLIT"
    assert lines(source)[7:12] == [
        "if (get_subblockid() == 0) {",
        f"auto q = {queue}((__gm__ void*)nullptr, at, 0);",
        f"{CPP_TILE} t;",
        f"TPOP<{queue}, {CPP_TILE}, {split}>(q, t);",
        f"TFREE<{queue}, {split}>(q);",
    ]


def test_functions_come_before_their_callers():
    source = """
    func.func @outer() {
      call @inner() : () -> ()
      call @elsewhere() : () -> ()
      return
    }
    func.func private @inner() { return }
    func.func private @elsewhere()
    """
    assert codes(source, stage="pipeline") == []
    assert [line for line in lines(source) if "AICORE" in line] == [
        'extern "C" AICORE void elsewhere();',
        "static AICORE void inner() {",
        "AICORE void outer() {",
    ]


def test_sibling_modules_keep_their_own_private_functions():
    child = """module {
      func.func private @step() { return }
      func.func @NAME() {
        call @step() : () -> ()
        return
      }
    }"""
    text = compiled(f"module {{ {child.replace('NAME', 'a')} {child.replace('NAME', 'b')} }}")
    assert "void a() {\n  step();" in text
    assert "void b() {\n  step_1();" in text


@pytest.mark.parametrize(
    ("number", "type", "text"),
    [
        (1e-6, F32, "1e-06f"),
        (16777215, F32, "16777215.0f"),
        (-0.0, F32, "-0.0f"),
        (float("-inf"), F32, "-__builtin_inff()"),
        (0.1, F64, "0.1"),
        (-(2**63), I64, "(-9223372036854775807 - 1)"),
    ],
)
def test_literal(number, type, text):
    assert literal(number_attr(number, type)) == text


@pytest.mark.parametrize(
    ("source", "code", "place"),
    [
        (kernel("pto.set_atomic_none"), "wrong-backend", "pto.set_atomic_none"),
        (kernel("call @kernel() : () -> ()"), "recursive-call", "func.func"),
        (kernel("pto.sync.wait <PIPE_V>, 1"), "misplaced-op", "pto.sync.wait"),
        (kernel("", "%x: i24"), "unsupported", "func.func"),
    ],
)
def test_refusal(source, code, place):
    [(found, text)] = underlined(source, "a3", "pipeline")
    assert (found, text[: len(place)]) == (code, place)
