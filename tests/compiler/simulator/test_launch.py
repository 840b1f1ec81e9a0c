import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import DOUBLING, fault_of, zeros
from tests.support import kernel

PROGRAM = pto_ls.parse(DOUBLING, "a5")


def test_raw_bytes_are_changed_in_place_and_ops_are_counted():
    x = np.ones(16, np.float32)
    found = pto_ls.run(PROGRAM, "kernel", x.view(np.uint8), 2, blocks=3)
    assert (list(x), found.counts["pto.tadd"], found.written) == ([8] * 16, 6, ["%x"])


def test_every_chunk_can_be_run_and_errors_refuse_the_text():
    program = pto_ls.parse(
        kernel("pto.trap") + "// -----\n" + DOUBLING.replace("@kernel", "@second")
    )
    assert pto_ls.run(program, "second", zeros(1, 8), 1) == []
    assert fault_of(pto_ls.run, program, "kernel")[0] == "kernel-trap"
    assert fault_of(pto_ls.parse, kernel("%a = math.absi %b : i32"))[0] == "undefined-value"


@pytest.mark.parametrize("blocks", [0, 1.5])
def test_the_number_of_blocks_is_checked(blocks):
    found = fault_of(pto_ls.run, PROGRAM, "kernel", zeros(1, 8), 1, blocks=blocks)
    assert found[1].startswith(f"a launch needs 1 or more blocks, not {blocks}")


def test_two_functions_for_one_kind_of_core_are_refused():
    program = pto_ls.parse(kernel("") + kernel("").replace("@kernel", "@other"))
    found = fault_of(pto_ls.run, program, "kernel+other")
    assert found[1].startswith("`kernel` and `other` are both for the vector core")


def test_a_fault_keeps_the_warnings_before_it_but_blames_no_flag_that_is_still_set():
    tile = "!pto.tile_buf<vec, 1x8xf32>"
    body = f"""
        %c0 = arith.constant 0 : index
        %t = pto.alloc_tile : {tile}
        %one = arith.constant 1.0 : f32
        pto.texpands ins(%one : f32) outs(%t : {tile})
        pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
        %x = pto.tgetval ins(%t, %c0 : {tile}, index) outs : f32
        pto.trap
        pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]"""
    with pytest.raises(pto_ls.CompileError) as fault:
        pto_ls.run(pto_ls.parse(kernel(body), "a5"), "kernel")
    assert [found.code for found in fault.value.diagnostics] == ["kernel-trap", "sync-race"]
