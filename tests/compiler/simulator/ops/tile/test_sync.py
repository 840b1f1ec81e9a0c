import numpy as np

import pto_ls
from tests.compiler.simulator.tile_kernels import (
    expand,
)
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
