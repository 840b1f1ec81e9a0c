import pytest

from tests.compiler.pipeline.shared.sketches import SMALL, addresses, ops, placed, refusal, sketch

INTEGERS = "!pto.tile_buf<vec, 16x16xi16>"
XOR = "pto.txor ins(%a, %b : TILE, TILE) outs(%d : TILE)"


@pytest.mark.parametrize(
    ("op", "tile", "arch", "scratch"),
    [
        (XOR, INTEGERS, "a3", (16, 16)),
        (XOR, INTEGERS, "a5", (1, 16)),
        (XOR.replace("txor", "trem"), SMALL, "a3", (2, 40)),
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


def tile(shape, extra=""):
    return f"!pto.tile_buf<vec, {shape}{extra}>"


COLUMN = tile("16x1xf32", ", blayout=col_major")


@pytest.mark.parametrize(
    ("op", "sources", "result", "scratch"),
    [
        ("trowexpandadd ins(%s0, %s1 : SOURCES)", [SMALL, COLUMN], SMALL, (1, 2048)),
        (
            "tsort32 ins(%s0, %s1 : SOURCES)",
            [tile("1x48xf32"), tile("1x48xui32")],
            tile("1x96xf32"),
            (1, 64),
        ),
        (
            "tcvt ins(%s0 {satmode = #pto<saturation_mode OFF>} : SOURCES)",
            [tile("16x128xf32")],
            tile("16x128xi16"),
            (1, 512),
        ),
        (
            "tcvt ins(%s0 {satmode = #pto<saturation_mode OFF>} : SOURCES)",
            [tile("16x32xf16")],
            tile("16x32xi8"),
            (1, 192),
        ),
    ],
    ids=["broadcast", "sort", "wrapping to 16 bits", "wrapping to 8 bits"],
)
def test_scratch_is_sized_by_the_operands(op, sources, result, scratch):
    tiles = "".join(f"%s{n} = pto.alloc_tile : {type};" for n, type in enumerate(sources))
    op = op.replace("SOURCES", ", ".join(sources))
    text = sketch(f"{tiles} %d = pto.alloc_tile : {result}; pto.{op} outs(%d : {result})")
    (found,) = ops(text, f"pto.{op.split()[0]}", arch="a3")
    assert found.tile("tmp").shape == scratch
