import pytest

from tests.compiler.pipeline.shared.sketches import (
    SMALL,
    addresses,
    ops,
    placed,
    refusal,
    sketch,
)

INTEGERS = "!pto.tile_buf<vec, 16x16xi16>"
XOR = "pto.txor ins(%a, %b : TILE, TILE) outs(%d : TILE)"


@pytest.mark.parametrize(
    ("op", "tile", "arch", "scratch"),
    [
        (XOR, INTEGERS, "a3", (16, 16)),
        (XOR, INTEGERS, "a5", (1, 16)),
        (XOR.replace("txor", "trem"), SMALL, "a3", (2, 16)),
        (XOR.replace("txor", "tprelu"), SMALL, "a3", (17, 32)),
        (XOR.replace("txor", "tpow"), SMALL, "a5", (16, 16)),
        (XOR.replace("txor", "tpow"), INTEGERS, "a5", None),
        ("pto.ttrans ins(%a : TILE) outs(%d : TILE)", SMALL, "a3", (16, 16)),
    ],
)
def test_scratch_is_added_where_the_library_needs_it(op, tile, arch, scratch):
    (found,) = ops(sketch(f"new a b d; {op}", tile), op.split()[0], arch=arch)
    assert (found.tile("tmp").shape if found.has("tmp") else None) == scratch


def test_at_level3_only_scratch_that_is_never_touched_is_added():
    text = placed(XOR, INTEGERS, 512, 1024, 2048)
    assert refusal(text, "a3", level="level3").code == "scratch-operand"
    assert addresses(text, "a5", level="level3") == [512, 1024, 2048, 0]
