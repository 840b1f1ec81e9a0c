import pytest

from tests.compiler.pipeline.shared.sketches import SMALL, addresses, lowered, ops, refusal, sketch

COLUMN = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"


def load(shape, strides, tile=SMALL, stated=""):
    def values(numbers):
        return ", ".join(f"%c{n}" if n else "%n" for n in numbers)

    dims = "?x" * len(shape)
    view, window = f"!pto.tensor_view<{dims}f32>", f"!pto.partition_tensor_view<{dims}f32>"
    body = f"""%c128 = arith.constant 128 : index
        %v = pto.make_tensor_view %p, shape = [{values(shape)}], strides = [{values(strides)}] {stated} : {view}
        %w = pto.partition_view %v, offsets = [{", ".join(["%c0"] * len(shape))}], sizes = [{values(shape)}] : {view} -> {window}
        new a; pto.tload ins(%w : {window}) outs(%a : TILE)"""
    return sketch(body, tile, "%p: !pto.ptr<f32>")


@pytest.mark.parametrize(
    ("shape", "strides", "tile", "layout"),
    [
        ((16, 16), (16, 1), SMALL, "nd"),
        ((16, 16), (1, 16), SMALL, "dn"),
        ((16, 16), (None, 1), SMALL, "nd"),
        ((16, 8, 16), (128, 16, 1), SMALL, "nz"),
        ((16, 1), (1, 1), COLUMN, "dn"),
        ((16, 1), (1, 1), SMALL, "nd"),
    ],
)
def test_a_layout_follows_from_strides_and_use(shape, strides, tile, layout):
    found = ops(load(shape, strides, tile), "pto.make_tensor_view", "pto.tload")
    assert [op.attr("layout") for op in found] == [layout, layout]


def test_a_stated_layout_must_be_possible():
    stated = "{layout = #pto.layout<dn>}"
    assert refusal(load((16, 16), (16, 1), stated=stated)).code == "view-layout"
    assert ops(load((1, 16), (16, 1), stated=stated), "pto.tload")[0].attr("layout") == "dn"


def test_classes_of_op_become_pipes():
    kinds = "#pto.pipe_event_type<TLOAD>, #pto.pipe_event_type<TVEC>"
    text = sketch(
        f"new a; fill a; pto.record_event[{kinds}, <EVENT_ID3>]; pto.barrier_sync[<TVEC>]"
    )
    assert "pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]" in lowered(text)
    assert "pto.barrier <PIPE_V>" in lowered(text, "a3")
    assert "pto.barrier" not in lowered(text, "a5")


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


def placed(op, tile, *places):
    tiles = (
        f"%at{name} = arith.constant {at} : i64; %{name} = pto.alloc_tile addr = %at{name} : TILE;"
        for name, at in zip("abd", places, strict=False)
    )
    return sketch("".join(tiles) + op, tile)


def test_at_level3_only_scratch_that_is_never_touched_is_added():
    text = placed(XOR, INTEGERS, 512, 1024, 2048)
    assert refusal(text, "a3", level="level3").code == "scratch-operand"
    assert addresses(text, "a5", level="level3") == [512, 1024, 2048, 0]


MOVE = "pto.tmov ins(%a : TILE) outs(%b : TILE)"


def test_a5_copies_a_column_as_a_row():
    for arch, shape in (("a3", (16, 1)), ("a5", (1, 16))):
        (move,) = ops(sketch(f"new a b; {MOVE}", COLUMN), "pto.tmov", arch=arch)
        assert move.tile("src").shape == move.tile("dst").shape == shape


def test_a_move_onto_itself_goes():
    assert not ops(placed(MOVE, SMALL, 0, 0), "pto.tmov", level="level3")
    assert ops(placed(MOVE, SMALL, 0, 1024), "pto.tmov", level="level3")
