import numpy as np
import pytest

import pto_ls
from tests.support import expanded, findings, kernel

VEC, DN = "vec, 16x16xf16", "vec, 16x16xf16, blayout=col_major"
MAT, NZ = "mat, 16x16xf16", "mat, 32x32xf16, blayout=col_major, slayout=row_major"
FRACTALS = [1, 2, 2, 16, 16]


def load(tile, sizes, strides, layout="nd"):
    """The strides are computed, so that no rule on constants sees them."""
    numbers = ", ".join(f"#{size}:index" for size in sizes)
    view = f"!pto.tensor_view<{'?x' * len(sizes)}f16>"
    window = f"!pto.partition_tensor_view<{'x'.join(map(str, sizes))}xf16>"
    steps = "".join(f"%s{n} = arith.muli %i, #{s}:index : index\n" for n, s in enumerate(strides))
    body = f"""
    scf.for %i = #1:index to #3:index step #1:index {{
    %first = arith.cmpi eq, %i, #1:index : index
    scf.if %first {{
    {steps}
    %all = pto.make_tensor_view %p, shape = [{numbers}],
      strides = [{", ".join(f"%s{n}" for n in range(len(sizes)))}]
      {{layout = #pto.layout<{layout}>}} : {view}
    %part = pto.partition_view %all, offsets = [{", ".join(["#0:index"] * len(sizes))}],
      sizes = [{numbers}] : {view} -> {window}
    %t = pto.alloc_tile : !pto.tile_buf<{tile}>
    pto.tload ins(%part : {window}) outs(%t : !pto.tile_buf<{tile}>)
    }} }}"""
    return kernel(expanded(body), "%p: !pto.ptr<f16>")


def both(text, arch):
    checked = [found.code for found in findings(text, arch, "pipeline")]
    ran = pto_ls.run(pto_ls.parse(text, arch=arch), "kernel", np.zeros(1 << 25, np.float16))
    assert checked == [found.code for found in ran]
    return checked


@pytest.mark.parametrize(
    ("transfer", "on_a3", "on_a5"),
    [
        ((VEC, [16, 16], [64, 1]), None, None),
        ((VEC, [16, 16], [64, 2]), "ignored-stride", "ignored-stride"),
        ((DN, [16, 16], [2, 64], "dn"), "ignored-stride", "ignored-stride"),
        ((VEC, [16, 16], [0, 1]), "field-overflow", None),
        ((MAT, [16, 16], [24, 1]), "field-overflow", None),
        ((MAT, [16, 16], [16 * 65536, 1]), None, None),
        ((MAT, [16, 16], [16 * 65537, 1]), "field-overflow", None),
        ((NZ, [32, 32], [65535, 1]), None, None),
        ((NZ, [32, 32], [65536, 1]), "field-overflow", None),
        ((NZ, FRACTALS, [0, 512 + 16 * 65535, 256, 16, 1], "nz"), None, None),
        ((NZ, FRACTALS, [0, 512 + 16 * 65536, 256, 16, 1], "nz"), "field-overflow", None),
        ((NZ, FRACTALS, [0, 1024, 512, 16, 1], "nz"), "ignored-stride", "ignored-stride"),
    ],
)
def test_a_view_must_fit_the_dma(transfer, on_a3, on_a5):
    for arch, code in (("a3", on_a3), ("a5", on_a5)):
        assert both(load(*transfer), arch) == ([code] if code else [])


@pytest.mark.parametrize(
    ("rows", "cols", "fits"), [(255, 8, True), (256, 8, False), (2, 2040, True), (2, 2048, False)]
)
def test_a_column_broadcast_is_one_instruction_on_a3(rows, cols, fits):
    tile, row = (f"!pto.tile_buf<vec, {count}x{cols}xf32>" for count in (rows, 1))
    body = f"pto.tcolexpandadd ins(%a, %b : {tile}, {row}) outs(%a : {tile})"
    text = kernel(body, f"%a: {tile}, %b: {row}")
    assert [f.code for f in findings(text, "a3", "pipeline")] == ["field-overflow"] * (not fits)
    assert not findings(text, "a5", "pipeline")


@pytest.mark.parametrize(("plane", "codes"), [(256, []), (512, ["ignored-stride"])])
def test_an_accumulator_is_stored_with_one_stride_for_all_rows(plane, codes):
    tile = "!pto.tile_buf<acc, 32x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
    sizes, view = "#2:index, #16:index, #16:index", "!pto.tensor_view<?x?x?xf32>"
    window = "!pto.partition_tensor_view<2x16x16xf32>"
    body = f"""
    %all = pto.make_tensor_view %p, shape = [{sizes}], strides = [#{plane}:index, #16:index, #1:index]
      {{layout = #pto.layout<nd>}} : {view}
    %part = pto.partition_view %all, offsets = [#0:index, #0:index, #0:index], sizes = [{sizes}]
      : {view} -> {window}
    pto.tstore ins(%t : {tile}) outs(%part : {window})"""
    text = kernel(expanded(body), f"%p: !pto.ptr<f32>, %t: {tile}")
    assert [found.code for found in findings(text, "a3", "pipeline")] == codes


@pytest.mark.parametrize(
    ("last", "codes"), [(16, []), (17, ["invalid-value"]), (65536, ["field-overflow"])]
)
def test_a_computed_size_is_held_to_the_instruction(last, codes):
    body = f"""
    scf.for %m = #2:i64 to #{last + 1}:i64 step #{last - 2}:i64 : i64 {{
      pto.mte_l0c_ub @l0c<f32>:0, @ub<f32>:0, %m, #0:i64, #16:i64, #16:i64, dst_mode(split_m), nz2nd
        : l0c<f32>, ub<f32>, i64, i64, i64, i64
    }}"""
    text = kernel(expanded(body), "", "pto.kernel, pto.kernel_kind = #pto.kernel_kind<cube>")
    assert [found.code for found in findings(text, "a5", "pipeline", backend="vpto")] == codes
