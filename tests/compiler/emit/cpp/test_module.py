import pytest

from compiler.dialect.registry import all_ops
from compiler.emit.cpp.module import emit_cpp
from compiler.emit.cpp.ops import EMITTERS
from compiler.targets.a3 import A3
from tests.compiler.emit.cpp.harness import CPP_TILE, copy_kernel, lines
from tests.support import kernel, module_of, underlined

# The shared passes turn these into other ops, or only the VPTO back end has them.
NOT_EMITTED = """
    alloc_multi_tile multi_tile_get reserve_buffer import_reserved_buffer aic_initialize_pipe
    aiv_initialize_pipe talloc_to_aiv talloc_to_aic tpush_to_aiv tpush_to_aic tpop_from_aic
    tpop_from_aiv tfree_from_aic tfree_from_aiv record_event wait_event barrier_sync
    section.simt fusion_region yield taddrelu tdump
""".split()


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


def test_each_line_knows_its_statement():
    source = copy_kernel()
    text, spans = emit_cpp(module_of(source), A3)
    origins = dict(zip(text.splitlines(), spans, strict=True))
    assert origins["using namespace pto;"] is None
    assert source[slice(*origins["  TLOAD(query, rows);"])].startswith("pto.tload")


@pytest.mark.parametrize(
    ("source", "code", "place"),
    [
        (kernel("pto.set_atomic_none"), "wrong-backend", "pto.set_atomic_none"),
        (kernel('"other.op"() : () -> ()'), "unsupported", '"other.op"'),
        ("func.func private @two() -> (i32, i32)", "unsupported", "func.func"),
        (kernel("pto.sync.wait <PIPE_V>, 1"), "misplaced-op", "pto.sync.wait"),
        (kernel("", "%x: i24"), "unsupported", "func.func"),
    ],
)
def test_refusal(source, code, place):
    [(found, text)] = underlined(source, "a3", "pipeline")
    assert (found, text[: len(place)]) == (code, place)
