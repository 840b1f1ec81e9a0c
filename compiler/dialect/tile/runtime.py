"""What a kernel asks of the runtime: which core it runs on, printing, and stopping."""

from enum import Enum, auto

from compiler.chip import Pipe, Space
from compiler.dialect import enums
from compiler.dialect.interfaces import integers
from compiler.dialect.kinds import I1, I64, NUMBER, PARTITION_VIEW, TILE
from compiler.dialect.properties import STRING, enum
from compiler.dialect.routines import ReadsInPart
from compiler.dialect.rules import (
    element_types,
    forbids,
    given,
    in_space,
    needs,
    on_a2a3,
    on_a5,
    same_element,
    when,
)
from compiler.dialect.spec import TILE_LEVEL, Counterpart, Trait
from compiler.dialect.tile.scratch import like
from compiler.dialect.tile.storage.views import nd_view
from compiler.integers.domain import Range
from compiler.versions import added_in

_MOST_BLOCKS = 2**31 - 1


class LaunchQuery(Enum):
    """A fact: what the op asks of the runtime."""

    BLOCK_INDEX = auto()
    BLOCK_COUNT = auto()
    SUBBLOCK_INDEX = auto()
    SUBBLOCK_COUNT = auto()


ANSWERS = {
    LaunchQuery.BLOCK_INDEX: Range(0, _MOST_BLOCKS - 1),
    LaunchQuery.BLOCK_COUNT: Range(1, _MOST_BLOCKS),
    LaunchQuery.SUBBLOCK_INDEX: Range(0, 1),
    LaunchQuery.SUBBLOCK_COUNT: Range(1, 2),
}
# PyPTO does not use those ops. Its runtime passes the answers in parameters of these names.
QUERIES_BY_PARAMETER = {
    "__pypto_spmd_block_idx": LaunchQuery.BLOCK_INDEX,
    "__pypto_spmd_block_num": LaunchQuery.BLOCK_COUNT,
    "__pypto_spmd_subblock_idx": LaunchQuery.SUBBLOCK_INDEX,
}

LAUNCH = TILE_LEVEL.family(
    "Blocks and cores", results={"result": I64}, syntax="{attrs}", traits=Trait.PURE
)
LAUNCH.op(
    "get_block_idx",
    "Gives the number of the block that runs this code, from 0.",
    integer=integers.between(*ANSWERS[LaunchQuery.BLOCK_INDEX]),
    facts=[LaunchQuery.BLOCK_INDEX],
)
LAUNCH.op(
    "get_block_num",
    "Gives the number of blocks that the kernel was launched with.",
    integer=integers.between(*ANSWERS[LaunchQuery.BLOCK_COUNT]),
    facts=[LaunchQuery.BLOCK_COUNT],
)
LAUNCH.op(
    "get_subblock_idx",
    "Gives the number of this vector core within its block, from 0.",
    integer=integers.between(*ANSWERS[LaunchQuery.SUBBLOCK_INDEX]),
    facts=[LaunchQuery.SUBBLOCK_INDEX],
)
LAUNCH.op(
    "get_subblock_num",
    "Gives the number of vector cores in a block.",
    integer=integers.between(*ANSWERS[LaunchQuery.SUBBLOCK_COUNT]),
    facts=[LaunchQuery.SUBBLOCK_COUNT],
)
LAUNCH.op(
    "get_l2_cache_offset",
    "Gives the bytes from global memory to its uncached mapping, for the `offset` of `pto.tload`.",
    lifetime=added_in("0.70"),
)

DEBUGGING = TILE_LEVEL.family("Debugging")
DEBUGGING.op(
    "print",
    "Prints one scalar with a `printf` format.",
    operands={"scalar": NUMBER},
    attributes={"format": STRING},
    syntax="ins($format, $scalar : !*) {attrs}",
)
DEBUGGING.op(
    "tprint",
    "Prints a tile or a view. A tile outside vec is first copied to `tmp`, in global memory.",
    scratch=lambda op: like("src") if op.has("tmp") else None,
    operands={"src": (TILE | PARTITION_VIEW).read, "tmp": PARTITION_VIEW.optional.scratch},
    attributes={"printFormat": enum(enums.PRINT_FORMAT).optional},
    syntax="ins($src[? , $tmp ?] : !*) {attrs}",
    facts=[ReadsInPart()],
    pipe=Pipe.V,
    rules=[
        when(
            lambda op: TILE.accepts(op["src"].type),
            element_types("src", "f16 f32 int8 int16 int32"),
            on_a2a3(in_space("src", Space.VEC, Space.MAT, Space.ACC)),
            on_a5(in_space("src", Space.VEC, Space.ACC)),
            when(
                lambda op: op.tile("src").space is not Space.VEC,
                needs("tmp", "for a tile outside vec"),
            ),
            otherwise=[forbids("tmp", "for a view")],
        ),
        given("tmp", same_element("src tmp"), nd_view("tmp")),
    ],
)
DEBUGGING.op("trap", "Stops the kernel at once.", syntax="{attrs}")
DEBUGGING.op(
    "assert",
    "Stops the kernel unless a condition holds. The C++ back end also prints the message.",
    operands={"condition": I1},
    attributes={"message": STRING.optional},
    syntax="$condition {attrs} : !condition",
    lifetime=added_in("0.61"),
    counterpart=lambda op: Counterpart(
        "cf.assert", attributes={"message": None, "msg": op.attr("message") or ""}
    ),
)
