import pytest

from tests.compiler.emit.cpp.harness import statements
from tests.compiler.simulator.tile_kernels import NZ, ZN, expand
from tests.support import compiled, kernel

TYPES = {
    "a": f"!pto.tile_buf<left, 16x16xf32, {NZ}>",
    "b": f"!pto.tile_buf<right, 16x16xf32, {ZN}>",
    "c": f"!pto.tile_buf<acc, 16x16xf32, {NZ}, fractal=1024>",
}


def product(mode):
    return expand(f"pto.tmatmul ins(<a b>) outs(<c>) {{tf32_mode = #pto<tf32_mode {mode}>}}", TYPES)


@pytest.mark.parametrize(("mode", "bit"), [("round_even", 0), ("round_away", 1)])
def test_tf32_holds_for_one_product(mode, bit):
    assert statements(product(mode), **TYPES) == [
        "uint64_t saved_ctrl = get_ctrl();",
        f"set_ctrl(sbitset{bit}(sbitset1(saved_ctrl, 46), 47));",
        "TMATMUL(c, a, b);",
        "set_ctrl(saved_ctrl);",
    ]


def test_tf32_reaches_vpto():
    tiles = "".join(f"%{name} = pto.alloc_tile : {type}\n" for name, type in TYPES.items())
    even, away = (
        compiled(
            kernel(tiles + product(mode), "", "pto.kernel_kind = #pto.kernel_kind<cube>"),
            "a5",
            backend="vpto",
            output="vpto",
        )
        for mode in ("round_even", "round_away")
    )
    assert (even.count("sbitset1"), away.count("sbitset1")) == (1, 2)
