"""A shorthand for tile programs, and ways to look at what the shared passes make of them."""

import re

import pytest

from compiler.diagnostics import CompileError
from compiler.dialect.ir import constant_of
from tests.support import compiled, kernel, module_of

SMALL = "!pto.tile_buf<vec, 16x16xf32>"
THIRD = "!pto.tile_buf<vec, 128x128xf32>"  # three fill the vector memory of A2/A3
MOVE = "pto.tmov ins(%a : TILE) outs(%b : TILE)"
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 4, 8, 16))


def sketch(body, tile=THIRD, arguments=""):
    """A kernel in which `new a b`, `fill a`, `use a` and `add a b c` stand for tile ops."""
    for short, full in {
        r"new ([\w ]+)": lambda m: "\n".join(f"%{n} = pto.alloc_tile : TILE" for n in m[1].split()),
        r"fill (\w+)": r"pto.texpands ins(%x : f32) outs(%\1 : TILE)",
        r"use (\w+)": r"pto.tprint ins(%\1 : TILE)",
        r"add (\w+) (\w+) (\w+)": r"pto.tadd ins(%\1, %\2 : TILE, TILE) outs(%\3 : TILE)",
        r"\bloop\b": "scf.for %i = %c0 to %n step %c1",
    }.items():
        body = re.sub(short, full, body.replace(";", "\n"))
    arguments = ", ".join(filter(None, ["%x: f32, %n: index, %flag: i1", arguments]))
    return kernel(CONSTANTS + body, arguments).replace("TILE", tile)


def lowered(text, arch=None, **options):
    return compiled(text, arch, output="pto-ir", **options)


def ops(text, *names, arch=None, **options):
    return module_of(lowered(text, arch, **options), arch).nested(*names)


def addresses(text, arch=None, **options):
    """Of each tile, in written order."""
    return [constant_of(op["addr"]) for op in ops(text, "pto.alloc_tile", arch=arch, **options)]


def refusal(text, arch=None, **options):
    with pytest.raises(CompileError) as caught:
        lowered(text, arch, **options)
    return caught.value.diagnostics[0]


def placed(op, tile, *places):
    tiles = (
        f"%at{name} = arith.constant {at} : i64; %{name} = pto.alloc_tile addr = %at{name} : TILE;"
        for name, at in zip("abd", places, strict=False)
    )
    return sketch("".join(tiles) + op, tile)
