"""Unrolling a feature map into the left operand of a product, which makes that a convolution."""

from compiler.chip import Pipe, Space
from compiler.dialect.conv_config import HALF_WORD
from compiler.dialect.enums import FMATRIX_MODE
from compiler.dialect.kinds import CONV_TILE, INDEX, TILE
from compiler.dialect.properties import enum
from compiler.dialect.rules import (
    attribute_in,
    constant_in,
    in_space,
    on_a2a3,
    on_a5,
    require,
    same_element,
)
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.rules import elements_by_isa, laid_out
from compiler.dialect.tile.signatures import CONVOLUTIONS, NUMBERS
from compiler.dialect.types import ConvTileType

CONVOLUTION = TILE_LEVEL.family(
    "Convolution",
    attributes={"fmatrixMode": enum(FMATRIX_MODE).defaults_to("a_manual")},
    lifetime=CONVOLUTIONS,
    rules=[in_space("src", Space.MAT)],
)
SETUP = CONVOLUTION.family(
    operands={"src": CONV_TILE},
    syntax="$src {attrs} : !src",
    pipe=Pipe.S,
    rules=[attribute_in("fmatrixMode", ["a_manual", "b_manual"])],
)
SETUP.op("set_fmatrix", "Tells `pto.timg2col` the height, width and padding of a feature map.")
SETUP.op("set_img2col_rpt", "Tells `pto.timg2col` how to repeat, as the tile's `config` says.")
SETUP.op("set_img2col_padding", "Tells `pto.timg2col` the value that pads a feature map.")
CONVOLUTION.op(
    "timg2col",
    "Unrolls a feature map into a matrix with a row for each position of the filter, and copies "
    "the part of it that starts at row `pos_m` and column `pos_k`.",
    operands={
        "dst": TILE.write,
        "src": CONV_TILE.read,
        "pos_m": INDEX.optional,
        "pos_k": INDEX.optional,
    },
    syntax="$dst, $src[?, pos_m = $pos_m?][?, pos_k = $pos_k?] {attrs} : !dst, !src",
    pipe=Pipe.MTE1,
    rules=[
        in_space("dst", Space.LEFT),
        same_element("src dst"),
        elements_by_isa("dst", a2a3="f16 bf16 f32 int8", a5=NUMBERS),
        require(
            "src",
            "tile-layout",
            "nc1hwc0 or ndc1hwc0",
            lambda tile: tile.conv_layout in ("nc1hwc0", "ndc1hwc0"),
            lambda tile: f"laid out as {tile.conv_layout}",
            of=ConvTileType,
        ),
        on_a2a3(laid_out("dst", "ZZ")),
        on_a5(laid_out("dst", "NZ")),
        constant_in("pos_m pos_k", HALF_WORD),
    ],
)
