"""Loads from global memory that pack a matrix into the fractals of an L1 tile."""

from compiler.analysis.fp4_units import view_unit
from compiler.analysis.strides import view_layout
from compiler.chip import Space
from compiler.dialect.types import COL_MAJOR, Fp4ValueTileType
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import smaller
from compiler.templates.constraints import in_space, laid_out
from compiler.templates.ops.cube.geometry import as_matrix, matrix_view
from compiler.templates.ops.transfers import PLAIN_LOAD
from compiler.templates.selection import template

_TO_NZ = in_space("dst", Space.MAT), laid_out("dst", "NZ"), *PLAIN_LOAD
_TO_ZN = in_space("dst", Space.MAT), laid_out("dst", "ZN"), *PLAIN_LOAD


@template("tload", "load-nd2nz", *_TO_NZ, matrix_view("src", "nd"))
@template("tload", "load-dn2nz", *_TO_NZ, matrix_view("src", "dn"))
@template("tload", "load-dn2zn", *_TO_ZN, matrix_view("src", "dn"))
@template("tload", "load-nd2zn", *_TO_ZN, matrix_view("src", "nd"))
def load_matrix(t: Emitter) -> None:
    """One instruction that cuts the matrix into columns of 32 bytes, or for ZN into such rows.

    A ZN tile is the NZ tile of the transposed matrix, so rows and columns change places.
    """
    view, tile = t.view("src"), t.tile("dst")
    extents, strides = as_matrix(view)
    # Axes: the instruction's n and d, and the one along which the view's elements are adjacent.
    n, d = (1, 0) if tile.type.slayout == COL_MAJOR else (0, 1)
    contiguous = 1 if view_layout(view.value) == "nd" else 0
    length = tile.valid[d]
    if isinstance(tile.type, Fp4ValueTileType):
        if contiguous != d or view_unit(t.op) == "values":
            raise t.op.unsupported("of FP4 that is transposed, or from a view that counts values")
        length = (length + 1) // 2
    t.emit(
        "mte_gm_l1_frac",
        view.pointer,
        tile.pointer,
        mode="nd2nz" if contiguous == d else "dn2nz",
        n_value=smaller(tile.valid[n], extents[n]),
        d_value=smaller(length, extents[d]),
        src_inner_stride=strides[1 - contiguous] * tile.element.bytes,
        group_count=1,
        dst_loop2_stride=1,
        dst_loop3_stride=tile.storage[n],
        dst_loop4_stride=0,
        l2_cache_ctrl=0,
        smallc0_en=0,
    )
