"""Sources for the C++ back end, and its output as lines."""

import re

from compiler.emit.cpp.module import emit_cpp
from compiler.targets import ARCH_NAMES
from tests.support import compiled, kernel, module_of, statement

TILE = "!pto.tile_buf<vec, 8x64xf32>"
WINDOW = "!pto.partition_tensor_view<8x64xf32>"
CPP_TILE = (
    "Tile<TileType::Vec, float, 8, 64, BLayout::RowMajor, 8, 64, SLayout::NoneBox, 512, "
    "PadValue::Null, CompactMode::Null>"
)


def lines(source, arch="a5", **options):
    return [line.strip() for line in compiled(source, arch, **options).splitlines()]


def tile(shape="8x64xf32", space="vec"):
    return f"!pto.tile_buf<{space}, {shape}>"


def statements(text, arch="a5", **types):
    """The C++ for `statement(text, **types)`, with no pass run, and `Tile` for any tile type."""
    cpp = emit_cpp(module_of(statement(text, **types), arch), ARCH_NAMES[arch]).text
    body = cpp.rpartition(" kernel(")[2].splitlines()[1:-2]
    return [re.sub(r"\bTile<[^<>]*>", "Tile", line.strip()) for line in body]


def copy_kernel(strides="%c64, %c1", attributes=""):
    return kernel(
        f"""
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c8 = arith.constant 8 : index
        %c64 = arith.constant 64 : index
        %all = pto.make_tensor_view %x, shape = [%c64, %c64], strides = [{strides}]
          : !pto.tensor_view<?x?xf32>
        %rows = pto.partition_view %all, offsets = [%n, %c0], sizes = [%c8, %c64]
          : !pto.tensor_view<?x?xf32> -> {WINDOW}
        %0 = pto.alloc_tile : {TILE} loc("query")
        pto.tload ins(%rows : {WINDOW}) outs(%0 : {TILE})
        """,
        "%x: !pto.ptr<f32>, %n: index",
        attributes,
    )
