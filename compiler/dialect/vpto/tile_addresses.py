"""The addresses of views and tiles, through which VPTO code reaches tile-level data."""

from compiler.chip import Space
from compiler.dialect.interfaces import integers
from compiler.dialect.interfaces.views import Reinterprets
from compiler.dialect.kinds import BUFFER, MEMREF, TILE, VIEW
from compiler.dialect.rules import agree, names_memory, require, when
from compiler.dialect.spec import VPTO_LEVEL, Trait
from compiler.dialect.types import MemRefType, Type, item_type_of, narrowed, rank_of, space_of


def _memory(type: Type) -> str:
    space = space_of(type)
    return space.hardware_name if space else str(narrowed(type, MemRefType).memory)


ADDRESS = VPTO_LEVEL.family(
    "Addresses",
    results={"dst": BUFFER},
    syntax="$src {attrs} : !src -> !dst",
    traits=Trait.PURE,
    view=Reinterprets("src"),
    integer=integers.SAME_ADDRESS,
    rules=[
        agree("src dst", "element-type", "element type", item_type_of),
        when(
            lambda op: MEMREF.accepts(op["dst"].type),
            agree("src dst", "operand-type", "rank", lambda type: rank_of(type)),
        ),
    ],
)
ADDRESS.op(
    "tensor_view_addr",
    "Gives the address of a view's first element.",
    operands={"src": VIEW | MEMREF},
    rules=[
        require(
            "src dst",
            "memory-space",
            "it in gm",
            lambda type: not names_memory(type) or space_of(type) is Space.GM,
        )
    ],
)
ADDRESS.op(
    "tile_buf_addr",
    "Gives the address of a tile, in the tile's own memory.",
    operands={"src": TILE | MEMREF},
    rules=[
        when(
            lambda op: names_memory(op["src"].type) and names_memory(op["dst"].type),
            agree("src dst", "memory-space", "memory", _memory),
        )
    ],
)
