"""Element-wise arithmetic on tiles."""

from compiler.chip import Pipe
from compiler.dialect.kinds import TILE
from compiler.dialect.rules import element_types, on_a3, on_a5, same_element
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.rules import row_major, same_valid_shape

BINARY = TILE_LEVEL.family(
    "Element-wise, two tiles",
    operands={"src0": TILE.read, "src1": TILE.read, "dst": TILE.write},
    syntax="ins($src0, $src1 : !*) outs($dst : !*) {attrs}",
    pipe=Pipe.V,
    rules=[
        same_element("src0 src1 dst"),
        same_valid_shape("src0 src1 dst"),
        row_major("src0 src1 dst"),
    ],
)
BINARY.op(
    "tadd",
    "Adds two tiles element by element.",
    rules=[
        on_a3(element_types("dst", "f16 f32 int16 int32")),
        on_a5(element_types("dst", "f16 bf16 f32 int8 int16 int32")),
    ],
)
