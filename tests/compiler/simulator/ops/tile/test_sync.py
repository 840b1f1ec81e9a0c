import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import expand
from tests.support import kernel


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


def relayed(flag):
    """The cube core waits for a flag, and adds up what the two vector cores stored."""
    body = f"""pto.section.cube {{
          pto.sync.wait <PIPE_S>, {flag}
          %a = pto.load_scalar %x[%c0] : !pto.ptr<i64> -> i64
          %b = pto.load_scalar %x[%c1] : !pto.ptr<i64> -> i64
          %sum = arith.addi %a, %b : i64
          pto.store_scalar %sum, %x[%c2] : !pto.ptr<i64>, i64
        }}
        pto.section.vector {{
          %core = pto.get_subblock_idx
          %cores = pto.get_subblock_num
          %own = arith.index_cast %core : i64 to index
          pto.store_scalar %cores, %x[%own] : !pto.ptr<i64>, i64
          pto.sync.set <PIPE_MTE3>, 3
        }}"""
    x, program = np.zeros(3, np.int64), pto_ls.parse(kernel(expand(body, {}), "%x: !pto.ptr<i64>"))
    found = pto_ls.run(program, "kernel", x, races=True)
    assert [each.code for each in found] == ["shared-cache-line"]  # the two are neighbours
    return x.tolist()


def test_the_cube_core_waits_for_both_vector_cores():
    assert relayed(3) == [2, 2, 4]
    message = "this waits for ever for flag 4 from the vector core (cube core)"
    with pytest.raises(pto_ls.CompileError) as fault:
        relayed(4)
    deadlock, earlier = fault.value.diagnostics
    assert (deadlock.code, deadlock.message) == ("sync-deadlock", message)
    assert earlier.code == "shared-cache-line"
