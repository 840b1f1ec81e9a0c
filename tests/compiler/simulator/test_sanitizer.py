"""Launches, and what the simulator reports about them."""

import subprocess
import sys

import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import Tile, expand, fault_of, numbers, on_tiles, zeros
from tests.support import kernel

DOUBLING = kernel(
    expand(
        """%all = pto.make_tensor_view %x, shape = [%n, %c8], strides = [%c8, %c1] : !pto.tensor_view<?x?xf32>
        %tile = pto.alloc_tile : {tile}
        scf.for %row = %c0 to %n step %c1 {
          %view = pto.partition_view %all, offsets = [%row, %c0], sizes = [%c1, %c8] : !pto.tensor_view<?x?xf32> -> {view}
          pto.tload ins(<view>) outs(<tile>)
          pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
          pto.tadd ins(<tile tile>) outs(<tile>)
          pto.tstore ins(<tile>) outs(<view>)
        }""",
        {"tile": "!pto.tile_buf<vec, 1x8xf32>", "view": "!pto.partition_tensor_view<1x8xf32>"},
    ),
    "%x: !pto.ptr<f32>, %n: index",
)
PROGRAM = pto_ls.parse(DOUBLING, "a5")


def test_an_overrun_names_the_line_and_the_iteration():
    with pytest.raises(pto_ls.CompileError) as caught:
        pto_ls.run(PROGRAM, "kernel", zeros(2, 8), 3)
    (found,) = caught.value.diagnostics
    assert found.message == "this reads bytes 64 to 95 of %x, which has 64 bytes (%row = 2)"
    assert DOUBLING[found.span.start :].startswith("pto.tload")


def test_raw_bytes_are_changed_in_place_and_ops_are_counted():
    x = np.ones(16, np.float32)
    found = pto_ls.run(PROGRAM, "kernel", x.view(np.uint8), 2, blocks=3)
    assert (list(x), found.counts["pto.tadd"], found.written) == ([8] * 16, 6, ["%x"])


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([zeros(1, 8)], "the kernel takes 2 arguments, but is given 1"),
        ([3, 1], "%x needs an array, not 3"),
        ([zeros(1, 8, np.float64), 1], "%x needs an array of float32 or of uint8, not of float64"),
        ([zeros(8, 8)[:, ::2], 1], "%x needs a contiguous array, which it can change in place"),
        ([zeros(1, 8), 0.5], "%n needs an integer, not 0.5"),
        ([zeros(1, 8), 2**64], f"%n is given {2**64}, which does not fit index"),
    ],
)
def test_wrong_arguments_are_shown_the_signature(arguments, problem):
    signature = "@kernel(%x: !pto.ptr<f32, gm>, %n: index)"
    found = fault_of(pto_ls.run, PROGRAM, "kernel", *arguments)
    assert found == ("invalid-launch", f"{problem}; the signature is {signature}")


def test_a_misspelt_kernel_or_value():
    assert fault_of(pto_ls.run, PROGRAM, "kernal")[1].endswith("did you mean `kernel`?")
    found = fault_of(pto_ls.run, PROGRAM, "kernel", zeros(1, 8), 1, trace=["%tyle"])
    assert found[1].endswith("did you mean `%tile`?")


def test_tracing_prints_each_write(capsys):
    pto_ls.run(PROGRAM, "kernel", np.ones(8, np.float32), 1, trace=["%tile"])
    assert capsys.readouterr().out.splitlines() == [
        "%tile after pto.tload (%row = 0): [[1. 1. 1. 1. 1. 1. 1. 1.]]",
        "%tile after pto.tadd (%row = 0): [[2. 2. 2. 2. 2. 2. 2. 2.]]",
    ]


HALF_WRITTEN = """%t = pto.alloc_tile : {a}
    pto.tinsert ins(%top, %c0, %c0 : {top}, index, index) outs(%t : {a})
    pto.tadd ins(%a, %t : {a}, {a}) outs(%t : {a})
    pto.textract ins(%t, %row, %c0 : {a}, index, index) outs(<top>)"""


@pytest.mark.parametrize(("row", "sizes"), [(0, []), (1, ["32 bytes"]), (2, ["64 bytes"])])
def test_never_written_bytes_are_followed_to_global_memory(row, sizes):
    found = on_tiles(HALF_WRITTEN, a=numbers(4, 8), top=numbers(2, 8), row=("index", row))
    assert [(f.code, f.severity, f.message) for f in found] == [
        (
            "unwritten-data",
            "warning",
            f"{size} stored in %top_ptr come from on-chip memory that was never written",
        )
        for size in sizes
    ]


def test_a_window_outside_its_tile():
    found = fault_of(on_tiles, HALF_WRITTEN, a=numbers(4, 8), top=numbers(2, 8), row=("index", 3))
    assert found == ("out-of-bounds", "this touches rows 3 to 4 of a tile that has 4")


@pytest.mark.parametrize(("arch", "codes"), [("a5", []), ("a3", ["out-of-bounds"])])
def test_each_chip_has_its_own_memory_size(arch, codes):
    body = "%t = pto.alloc_tile addr = %at : {a}\npto.tmov ins(<a>) outs(%t : {a})"
    try:
        found = on_tiles(body, arch, a=numbers(4, 8), at=("i64", 192 * 1024))
    except pto_ls.CompileError as error:
        found = error.diagnostics
    assert [finding.code for finding in found] == codes


def test_a_misaligned_tile():
    body = "%t = pto.alloc_tile addr = %at : {a}\npto.tmov ins(<a>) outs(%t : {a})"
    (found,) = on_tiles(body, a=Tile(numbers(4, 8)), at=("i64", 8))
    assert (
        found.message == "a tile starts at byte 8 of UB, but must start at a multiple of 32 bytes"
    )


def test_blocks_meet_at_a_barrier():
    body = """%block = pto.get_block_idx
        %own = arith.index_cast %block : i64 to index
        %other = arith.subi %c3, %own : index
        pto.store_scalar %block, %x[%own] : !pto.ptr<i64>, i64
        pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>
        %seen = pto.load_scalar %x[%other] : !pto.ptr<i64> -> i64
        pto.store_scalar %seen, %y[%own] : !pto.ptr<i64>, i64"""
    program = pto_ls.parse(kernel(expand(body, {}), "%x: !pto.ptr<i64>, %y: !pto.ptr<i64>"), "a5")
    x, y = np.zeros(4, np.int64), np.zeros(4, np.int64)
    pto_ls.run(program, "kernel", x, y, blocks=4)
    assert list(y) == [3, 2, 1, 0]


def test_pypto_parameters_are_filled_in():
    body = """%at = arith.index_cast %__pypto_spmd_block_idx : i32 to index
              pto.store_scalar %__pypto_spmd_block_num, %x[%at] : !pto.ptr<i32>, i32"""
    parameters = "%x: !pto.ptr<i32>, %__pypto_spmd_block_idx: i32, %__pypto_spmd_block_num: i32"
    program, x = pto_ls.parse(kernel(body, parameters)), np.zeros(3, np.int32)
    pto_ls.run(program, "kernel", x, blocks=2)
    pto_ls.run(program, "kernel", x, 2, 7)
    assert list(x) == [2, 2, 7]


def test_every_chunk_can_be_run_and_errors_refuse_the_text():
    program = pto_ls.parse(
        kernel("pto.trap") + "// -----\n" + DOUBLING.replace("@kernel", "@second")
    )
    assert pto_ls.run(program, "second", zeros(1, 8), 1) == []
    assert fault_of(pto_ls.run, program, "kernel")[0] == "kernel-trap"
    assert fault_of(pto_ls.parse, kernel("%a = math.absi %b : i32"))[0] == "undefined-value"


def test_importing_the_package_loads_nothing_heavy():
    probe = "import sys, pto_ls; print([m for m in ('numpy', 'compiler') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"
