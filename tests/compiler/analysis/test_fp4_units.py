import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pto_ls
from compiler.diagnostics import errors
from tests.compiler.simulator.tile_kernels import NZ, ZN, expand, fault_of
from tests.support import compiled, findings, kernel

FP4 = "!pto.f4E2M1x2"
TYPES = {
    "vec": f"!pto.tile_buf<vec, 32x64x{FP4}>",
    "a": f"!pto.tile_buf<mat, 32x128x{FP4}, {NZ}>",
    "b": f"!pto.tile_buf<mat, 128x64x{FP4}, {NZ}>",
    "left": f"!pto.tile_buf<left, 32x128x{FP4}, {NZ}>",
    "right": f"!pto.tile_buf<right, 128x64x{FP4}, {ZN}>",
    "sa": "!pto.tile_buf<scaling, 32x4x!pto.f8E8M0, slayout=row_major, fractal=32>",
    "sb": "!pto.tile_buf<scaling, 4x64x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32>",
    "acc": f"!pto.tile_buf<acc, 32x64xf32, {NZ}, fractal=1024>",
}
PRODUCT = """pto.tget_scale_addr ins(<left>) outs(<sa>)
pto.tget_scale_addr ins(<right>) outs(<sb>)
pto.tmatmul.mx ins(<left sa right sb>) outs(<acc>)
"""
MOVE = "pto.tmov ins(<a>) outs(<left>)\n"


def program(body, parameters=f"%x: !pto.ptr<{FP4}>, %n: index", **more):
    types = TYPES | more
    used = [name for name in types if f" {name} " in body.replace("<", " ").replace(">", " ")]
    made = "".join(f"%{name} = pto.alloc_tile : {{{name}}}\n" for name in used)
    return kernel(expand(made + body, types), parameters)


def refusals(text, version=None):
    return [found.code for found in errors(findings(text, "a5", "pipeline", version=version))]


def load(tile, rows, cols, pointer="x", element=FP4, row="%c0"):
    width = f"%c{cols}" if cols != "?" else "%n"
    whole, view = (
        f"!pto.tensor_view<?x?x{element}>",
        f"!pto.partition_tensor_view<{rows}x{cols}x{element}>",
    )
    return f"""%{tile}_all = pto.make_tensor_view %{pointer}, shape = [%c256, {width}], strides = [{width}, %c1] : {whole}
    %{tile}_view = pto.partition_view %{tile}_all, offsets = [{row}, %c0], sizes = [%c{rows}, {width}] : {whole} -> {view}
    pto.tload ins(%{tile}_view : {view}) outs(<{tile}>)
    """  # fmt: skip


@pytest.mark.parametrize(
    ("body", "version", "sizes"),
    [
        (PRODUCT, None, "32, 128"),
        (PRODUCT, "0.72", "32, 128"),
        (PRODUCT, "0.71", "64, 128"),
        (MOVE, "0.77", "32, 128"),
        (load("a", 32, 64) + MOVE, None, "32, 128"),
        (load("a", 32, 128) + MOVE, None, "64, 128"),
    ],
)
def test_what_a_left_tile_counts(body, version, sizes):
    cpp = compiled(program(body), "a5", version=version)
    assert f"Tile<TileType::Left, float4_e2m1x2_t, {sizes}," in cpp


def test_a_tile_too_narrow_for_a_block_of_values_counts_pairs():
    cpp = compiled(program(MOVE).replace("32x128", "16x32"), "a5")
    assert "Tile<TileType::Left, float4_e2m1x2_t, 32, 32," in cpp


@pytest.mark.parametrize("body", [MOVE, load("vec", 32, "?")])
def test_what_the_operands_do_not_show_is_not_guessed(body):
    assert refusals(program(body)) == ["ambiguous-size"]
    assert refusals(program(body), version="0.77") == []


def test_the_planner_gives_a_value_half_a_byte():
    wide = {name: TYPES[name].replace("32x128", "256x512") for name in ("a", "left")}
    assert refusals(program(MOVE, **wide), version="0.72") == []
    assert refusals(program(MOVE, **wide), version="0.71") == ["memory-overflow"]


@pytest.mark.parametrize(
    ("cols", "version", "library_cols"),
    [(64, None, 128), (64, "0.67", 128), (64, "0.66", 64), (128, None, 128)],
)
def test_the_library_is_given_a_view_in_values(cols, version, library_cols):
    lines = compiled(program(load("vec", 32, cols)), "a5", version=version).splitlines()
    at = next(n for n, line in enumerate(lines) if "TLOAD(" in line)
    name = lines[at].rpartition(" ")[2].rstrip(");")
    made = next(line for line in lines if f"auto {name} =" in line)
    assert f"Shape<1, 1, 1, 32, {library_cols}>" in made
    assert f", {library_cols}, 1>, pto::Layout::ND" in made


def test_an_offset_in_pairs_stays_in_bytes_and_one_in_values_is_refused():
    assert "(x + 2048)" in compiled(program(load("vec", 32, 64, row="%c32")), "a5")
    in_values = program(load("vec", 32, 128, row="%c32"))
    assert fault_of(compiled, in_values, "a5")[0] == "unsupported"


def test_the_simulator_multiplies_tiles_that_count_values():
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    value_of = np.concatenate([magnitudes, -magnitudes])
    random = np.random.default_rng(0)
    a, b = (random.integers(0, 16, shape, np.uint8) for shape in ((32, 128), (128, 64)))
    staged = {f"{name}_l1": TYPES[name].replace("scaling", "mat") for name in ("sa", "sb")}
    body = f"""{load("a", 32, 64)}{load("b", 128, 32, "y")}
    {load("sa_l1", 32, 4, "ones", "!pto.f8E8M0")}{load("sb_l1", 4, 64, "ones", "!pto.f8E8M0")}
    {MOVE}pto.textract ins(%b, %c0, %c0 : {{b}}, index, index) outs(<right>)
    pto.tget_scale_addr ins(<left>) outs(<sa>)
    pto.tget_scale_addr ins(<right>) outs(<sb>)
    pto.tmov ins(<sa_l1>) outs(<sa>)
    pto.tmov ins(<sb_l1>) outs(<sb>)
    pto.tmatmul.mx ins(<left sa right sb>) outs(<acc>)
    %all = pto.make_tensor_view %out, shape = [%c32, %c64], strides = [%c64, %c1] : !pto.tensor_view<32x64xf32>
    %view = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c32, %c64] : !pto.tensor_view<32x64xf32>
    pto.tstore ins(<acc>) outs(%view : !pto.partition_tensor_view<32x64xf32>)"""
    pointers = f"%x: !pto.ptr<{FP4}>, %y: !pto.ptr<{FP4}>, %ones: !pto.ptr<!pto.f8E8M0>"
    text = program(body, f"{pointers}, %out: !pto.ptr<f32>", **staged)  # fmt: skip
    pairs = [codes[:, 0::2] | codes[:, 1::2] << 4 for codes in (a, b)]
    out = np.zeros((32, 64), np.float32)
    assert pto_ls.run(pto_ls.parse(text, "a5"), "kernel", *pairs, np.full(256, 127, np.uint8), out) == []  # fmt: skip
    assert_array_equal(out, value_of[a] @ value_of[b])


def test_the_simulator_refuses_a_view_that_counts_values():
    parsed = pto_ls.parse(program(load("vec", 32, 128)), "a5")
    assert fault_of(pto_ls.run, parsed, "kernel", np.zeros(4096, np.uint8), 0)[0] == "unsupported"


def test_fp4_is_widened_to_boxes_of_fp8():
    body = f"""{load("vec", 32, 64)}pto.tcvt ins(<vec>) outs(<boxes>)
    pto.tmov ins(<boxes>) outs(<rows>)
    %all = pto.make_tensor_view %out, shape = [%c32, %c128], strides = [%c128, %c1] : !pto.tensor_view<32x128xf8E4M3FN>
    %view = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c32, %c128] : !pto.tensor_view<32x128xf8E4M3FN>
    pto.tstore ins(<rows>) outs(%view : !pto.partition_tensor_view<32x128xf8E4M3FN>)"""
    rows, boxes = (f"!pto.tile_buf<vec, 32x128xf8E4M3FN{layout}>" for layout in ("", f", {NZ}"))
    text = program(body, f"%x: !pto.ptr<{FP4}>, %out: !pto.ptr<f8E4M3FN>", rows=rows, boxes=boxes)
    out = np.zeros((32, 128), ml_dtypes.float8_e4m3fn)
    assert pto_ls.run(pto_ls.parse(text, "a5"), "kernel", np.full(2048, 0xF3, np.uint8), out) == []
    assert_array_equal(out.astype(np.float32), np.tile([1.5, -6], (32, 64)))


def test_a_subview_would_take_values_for_bytes_and_is_refused():
    part = "%part = pto.subview %a[%c0, %c0] sizes [16, 128] : {a}\n"
    assert fault_of(compiled, program(MOVE + part), "a5", version="0.77")[0] == "unsupported"
