"""Writing a tile to global memory for the host to inspect."""

from compiler.chip import Pipe
from compiler.dialect.interfaces.back_ends import VptoOnly
from compiler.dialect.kinds import PARTITION_VIEW, TILE
from compiler.dialect.rules import same_element_size
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.rules import identical_valid_shape
from compiler.versions import added_in

TILE_LEVEL.family("Debugging").op(
    "tdump",
    "Writes a 64-byte header that describes a tile, and then its valid part row by row, for the "
    "host to decode. The memory behind `dst` must have room for both. VPTO back end only.",
    operands={"src": TILE.read, "dst": PARTITION_VIEW.write},
    syntax="ins($src : !src) outs($dst : !dst) {attrs}",
    pipe=Pipe.MTE3,
    facts=[VptoOnly()],
    lifetime=added_in("0.70"),
    rules=[same_element_size("src dst"), identical_valid_shape("src dst")],
)
