import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import (
    DOUBLING,
    numbers,
    on_tiles,
    zeros,
)
from tests.support import run_instructions

PROGRAM = pto_ls.parse(DOUBLING, "a5")


def test_an_overrun_names_the_line_and_the_iteration():
    with pytest.raises(pto_ls.CompileError) as caught:
        pto_ls.run(PROGRAM, "kernel", zeros(2, 8), 3)
    (found,) = caught.value.diagnostics
    assert found.message == "this reads bytes 64 to 95 of %x, which has 64 bytes (%row = 2)"
    assert DOUBLING[found.span.start :].startswith("pto.tload")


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


@pytest.mark.parametrize(("arch", "codes"), [("a5", []), ("a3", ["out-of-bounds"])])
def test_each_chip_has_its_own_memory_size(arch, codes):
    body = "%t = pto.alloc_tile addr = %at : {a}\npto.tmov ins(<a>) outs(%t : {a})"
    try:
        found = on_tiles(body, arch, a=numbers(4, 8), at=("i64", 192 * 1024))
    except pto_ls.CompileError as error:
        found = error.diagnostics
    assert [finding.code for finding in found] == codes


def test_a_scalar_from_never_written_memory_is_reported():
    body = "%v = pto.load_scalar @ub<i32>:64[#0:index] : ub<i32> -> i32"
    assert run_instructions(body) == ["unwritten-data"]
