"""Gathers from global memory, and scatters to it."""

import pytest

from tests.compiler.dialect.tile.examples import Example, accepts, refuses
from tests.support import codes, statement

ROW, ELEM = (f"coalesce = #pto<coalesce {mode}>" for mode in ("row", "elem"))
GATHER = Example(
    "tgather ins(%src, %idx, %tmp : *) outs(%dst : *)",
    src="vec 8x32xf32",
    idx="vec 8x16xi32",
    dst="vec 8x16xf32",
)
SCATTER = GATHER.but(
    statement="tscatter ins(%src, %idx : *) outs(%dst : *)", src="vec 8x16xf32", dst="vec 8x32xf32"
)
LOAD = GATHER.but(
    statement="mgather ins(%mem, %idx, %scratch : *) outs(%dst : *)", attrs=ELEM, mem="gm 64x16xf32"
)
LOAD_MAT = LOAD.but(idx="gm 16x16xi32", scratch="gm 16x16xf32", dst="mat 16x16xf32 NZ")
STORE = SCATTER.but(statement="mscatter ins(%src, %idx : *) outs(%mem : *)", mem="gm 64x16xf32")
ATOMIC_MAX = "scatterAtomicOp = #pto<scatter_atomic_op max>"

ACCEPTED = [
    LOAD,
    LOAD.but(attrs=ROW, idx="vec 1x8xi32"),
    LOAD.but(attrs=ROW, idx="vec 8x1xi32 DN"),
    LOAD_MAT,
    STORE.but(idx="vec 8x8xi32 valid=8x1"),
    STORE.but(attrs=f"{ELEM}, {ATOMIC_MAX}"),
]
REFUSED = [
    (LOAD.but(attrs=ROW), "must have 1x8"),
    (LOAD.but(scratch="gm 8x16xf32"), "operand-count"),
    (LOAD_MAT.but(attrs=ROW), "operand-count"),
    (LOAD_MAT.but(idx="vec 16x16xi32"), "operand-type"),
    (STORE.but(attrs=ATOMIC_MAX), "missing-attribute"),
    (STORE.but(mem="gm 64x16xf16"), "element-type"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)


@pytest.mark.parametrize(
    ("strides", "attributes", "expected"),
    [
        ("%c16, %c1", "", []),
        ("%c1, %c16", "", ["view-shape"]),
        ("%c16, %c1", "{layout = #pto.layout<nz>}", ["view-shape"]),
    ],
)
def test_global_memory_must_lie_in_rows(strides: str, attributes: str, expected: list[str]) -> None:
    text = statement(
        f"""
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c16 = arith.constant 16 : index
        %view = pto.make_tensor_view %ptr, shape = [%c16, %c16], strides = [{strides}] {attributes}
            : !pto.tensor_view<16x16xi32>
        %mem = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c16]
            : !pto.tensor_view<16x16xi32> -> !pto.partition_tensor_view<16x16xi32>
        pto.mscatter ins(%tile, %tile : {{tile}}, {{tile}})
            outs(%mem : !pto.partition_tensor_view<16x16xi32>)
        """,
        ptr="!pto.ptr<i32>",
        tile="!pto.tile_buf<vec, 8x8xi32>",
    )
    assert codes(text) == expected
