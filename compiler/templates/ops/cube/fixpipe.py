"""Copies out of an accumulator, which the fixpipe converts and lays out on the way."""

from compiler.analysis.strides import view_layout
from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.dialect.rules import Elements
from compiler.dialect.types import Scalar, rank_of, space_of
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Pointer, Size, round_up, smaller
from compiler.templates.constraints import (
    each,
    in_space,
    laid_out,
    route,
    viewed_as,
    with_attribute,
)
from compiler.templates.ops.cube.geometry import (
    Pair,
    as_matrix,
    column_height,
    matrix_view,
    window_origin,
)
from compiler.templates.ops.transfers import atomic_type
from compiler.templates.selection import template

# By whether the accumulator holds floats: each target, and the mode that converts to it.
_Modes = dict[bool, dict[str, str | None]]
_SCALINGS: _Modes = {
    True: {
        "int8": "qf322b8_pre",
        "hif8": "qf322hif8_pre",
        "fp8": "qf322fp8_pre",
        "f16": "qf322f16_pre",
        "bf16": "qf322bf16_pre",
        "f32": "qf322f32_pre",
    },
    False: {
        "int8": "req8",
        "int16": "deqs16",
        "int32": "deqs32_int",
        "f16": "deqf16",
        "bf16": "qs322bf16_pre",
    },
}
_CASTS: _Modes = {True: {"f16": "f32_f16", "bf16": "f32_bf16", "f32": None}, False: {"int32": None}}
_WRAPPERS = {Space.GM: "mte_l0c_gm", Space.MAT: "mte_l0c_l1", Space.VEC: "mte_l0c_ub"}
_UNIT_FLAGS = {"partial": "check_only", "final": "check_and_clear"}
_SPLITS = {"dual_mode_split_m": "split_m", "dual_mode_split_n": "split_n"}
_ACTIVATES = with_attribute("reluPreMode", "no_relu", "normal_relu")


def _conversion(t: Emitter) -> dict[str, object]:
    source, target = t.op.element("src"), t.op.element("dst")
    factor = t.tile("fp").pointer if t.op.has("fp") else t.op.get("pre_quant_scalar")
    modes = (_SCALINGS if factor else _CASTS)[source.is_float]
    for elements, mode in modes.items():
        if target in Elements(elements):
            suffix = "_vec" if t.op.has("fp") else "_scalar"
            return {"pre_quant": factor, "pre_quant_mode": f"{mode}{suffix}" if factor else mode}
    raise t.op.unsupported(f"from {source} to {target} {'with' if factor else 'without'} a scale")


def _drain(
    t: Emitter, source: Pointer, target: Pointer, extents: Pair, stride: Size, **modes: object
) -> None:
    """`stride` counts the target's elements from one line, or column of fractals, to the next."""
    space = space_of(t.op["dst"].type)
    assert space
    store = t.emit(
        _WRAPPERS[space],
        source,
        target,
        *extents,
        column_height(t.tile("src")),
        stride,
        loop0_src_stride=1 if modes["mode"] == "nz2dn" else None,
        pre_relu_mode=t.op.attr("reluPreMode"),
        **_conversion(t),
        **modes,
    )
    # The instruction takes more than its wrapper's rules allow, such as fractals of f16.
    t.unverifiable.append(store)


def _fractal_modes(t: Emitter, width: Size, element: Scalar) -> dict[str, object]:
    """Fractals keep 16 columns; bytes merge two of them, and 32-bit ones can be split in two."""
    if width not in (BLOCK_BYTES // element.bytes, max(FRACTAL_ROWS, BLOCK_BYTES // element.bytes)):
        raise t.op.unsupported(f"into fractals of {element} that are not 32 bytes wide")
    return {"mode": "nz2nz", "split": int(width == FRACTAL_ROWS // 2)}


def _store_modes(t: Emitter) -> dict[str, object]:
    modes: dict[str, object] = {
        "sid": 0,
        "l2_cache_ctrl": 0,
        "unit_flag": _UNIT_FLAGS.get(t.op.attr("stPhase")),
    }
    if t.op.attr("atomicType") == "atomic_none":
        return modes
    element = t.op.element("dst")
    if element.is_unsigned or element.is_low_precision:
        raise t.op.unsupported(f"that adds {element} atomically")
    return {**modes, "atomic_op": "add", "atomic_type": atomic_type(element)}


_FROM_ACC = in_space("src", Space.ACC), _ACTIVATES


@template("tstore", "store-nz2nd", *_FROM_ACC, matrix_view("dst", "nd"))
@template("tstore", "store-nz2dn", *_FROM_ACC, matrix_view("dst", "dn"))
def store_matrix(t: Emitter) -> None:
    """One fixpipe store that turns fractals into rows, or columns, of global memory."""
    src, view = t.tile("src"), t.view("dst")
    (rows, cols), strides = as_matrix(view)
    layout = view_layout(view.value)
    extents, stride = (smaller(src.rows, rows), smaller(src.cols, cols)), strides[layout == "dn"]
    _drain(t, src.pointer, view.pointer, extents, stride, mode=f"nz2{layout}", **_store_modes(t))


@template(
    "tstore",
    "store-nz2nz",
    *_FROM_ACC,
    viewed_as("dst", "nz"),
    each("dst", "of rank 5", lambda view: rank_of(view.type) == 5),
)
def store_fractals(t: Emitter) -> None:
    """One fixpipe store to a view of 1 x columns x rows of fractals x 16 x their width."""
    src, view = t.tile("src"), t.view("dst")
    if view.shape[0] != 1:
        raise t.op.unsupported("of an accumulator to several matrices")
    modes = _fractal_modes(t, view.shape[-1], view.element) | _store_modes(t)
    _drain(t, src.pointer, view.pointer, src.valid, view.strides[1], **modes)


def _receivers(t: Emitter) -> dict[str, object]:
    """Which vector cores get the data."""
    mode = t.op.attr("accToVecMode")
    if t.op.tile("dst").space is Space.MAT:
        return {}
    if mode in _SPLITS:
        return {"dst_mode": _SPLITS[mode]}
    return {"dst_mode": "single", "sub_blockid": int(mode == "single_mode_vec1")}


def _room(t: Emitter, dst: Tile) -> Pair:
    """How much of the source it takes, where each of two cores may get half."""
    (rows, cols), split = dst.type.shape, _SPLITS.get(t.op.attr("accToVecMode"))
    return rows * (2 if split == "split_m" else 1), cols * (2 if split == "split_n" else 1)


def _to_tile(t: Emitter, source: Pointer, dst: Tile, target: Pointer, extents: Pair) -> None:
    layout, stride, width = dst.type.layout, dst.pitch, dst.type.box[1]
    modes = _fractal_modes(t, width, dst.element) if layout == "NZ" else {}
    modes = {"mode": f"nz2{layout.lower()}"} | modes | _receivers(t)
    whole_fractals = extents[0], round_up(extents[1], width)
    _drain(t, source, target, whole_fractals, stride * width, **modes)


_ON_CHIP = *route(Space.ACC, Space.MAT, Space.VEC), laid_out("dst", "ND DN NZ"), _ACTIVATES


@template("tmov", "drain", *_ON_CHIP)
def drain(t: Emitter) -> None:
    """One fixpipe copy of the accumulator's valid part."""
    src, dst = t.tiles("src dst")
    rows, cols = map(smaller, src.valid, _room(t, dst))
    _to_tile(t, src.pointer, dst, dst.pointer, (rows, cols))


@template("textract", "drain-window", *_ON_CHIP)
def drain_window(t: Emitter) -> None:
    """One fixpipe copy, whose source pointer is moved to the window."""
    src, dst = t.tiles("src dst")
    row, col = window_origin(t, 1, FRACTAL_ROWS)
    source = src.pointer + (col * column_height(src) + row * FRACTAL_ROWS)
    is_split = t.op.attr("accToVecMode") in _SPLITS  # then the source says how much is taken
    _to_tile(t, source, dst, dst.pointer, src.valid if is_split else dst.valid)


@template("tinsert", "drain-into", *_ON_CHIP)
def drain_into(t: Emitter) -> None:
    """One fixpipe copy, whose destination pointer is moved to the window."""
    src, dst = t.tiles("src dst")
    row, col = window_origin(t, 1, max(dst.type.box[1], BLOCK_BYTES // dst.element.bytes))
    _to_tile(t, src.pointer, dst, dst.at(row, col), src.valid)
