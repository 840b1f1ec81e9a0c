import subprocess
import sys

import numpy as np

import pto_ls
from tests.compiler.simulator.tile_kernels import (
    DOUBLING,
    fault_of,
    zeros,
)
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


def test_importing_the_package_loads_nothing_heavy():
    probe = "import sys, pto_ls; print([m for m in ('numpy', 'compiler') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"
