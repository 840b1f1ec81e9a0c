"""Small kernels whose tiles lie where the test says."""

from pto_ls.analysis.views.memory_map import functions_of, memory_map
from tests.pto_ls.analysis.cursors import reading
from tests.support import example

ADD = example("add")
TOO_BIG = ADD.replace("16x256", "160x256").replace("constant 16 ", "constant 160 ")
TILE = "!pto.tile_buf<vec, 16x256xf32>"


def absolute(source, target):
    return f"pto.tabs ins(%{source} : {TILE}) outs(%{target} : {TILE})\n"


def tiles_at(**addresses):
    return "".join(
        f"%at_{name} = arith.constant {address} : i64\n"
        f"%{name} = pto.alloc_tile addr = %at_{name} : {TILE}\n"
        for name, address in addresses.items()
    )


def map_of(text, **settings):
    found = reading(text, **settings)
    return memory_map(found, next(functions_of(found.document)))
