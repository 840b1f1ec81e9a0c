"""Random programs whose tiles must share bytes compute what they did before they were planned."""

import random

import numpy as np

import pto_ls
from compiler.diagnostics import CompileError
from tests.compiler.pipeline.shared.sketches import sketch
from tests.support import compiled

TILE = "!pto.tile_buf<vec, 96x128xf32, valid=1x8>"  # four fit
NAMES = "abcdefg"


def statements(rng, filled, depth):
    """`filled` holds the tiles that are written on every path so far."""
    for _ in range(rng.randrange(2, 6)):
        choice, target = rng.random(), rng.choice(NAMES)
        recent = list(filled)[-3:]
        if choice < 0.25 and depth < 2:
            head = rng.choice([f"scf.for %i{depth} = %c0 to %n step %c1", "scf.if %flag"])
            yield f"{head} {{ {'; '.join(statements(rng, dict(filled), depth + 1))} }}"
        elif choice < 0.45 or not filled:
            value = f"%k{rng.randrange(10**9)}"
            yield f"{value} = arith.constant {rng.randrange(99)}.0 : f32"
            yield f"pto.texpands ins({value} : f32) outs(%{target} : TILE)"
            filled[target] = None
        else:
            yield f"add {rng.choice(recent)} {rng.choice(recent)} {target}"
            filled[target] = None
        if filled and rng.random() < 0.6:
            yield from added_to_output(rng.choice(list(filled)[-3:]), rng.randrange(10**9))


def added_to_output(tile, n):
    yield f"%v{n} = pto.tgetval ins(%{tile}, %c0 : TILE, index) outs : f32"
    yield f"%o{n} = pto.load_scalar %out[%c0] : !pto.ptr<f32> -> f32"
    yield f"%s{n} = arith.addf %v{n}, %o{n} : f32"
    yield f"pto.store_scalar %s{n}, %out[%c0] : !pto.ptr<f32>, f32"


def results(text):
    program, found = pto_ls.parse(text, arch="a3"), []
    for trips, flag in ((0, 1), (2, 0), (3, 1)):
        out = np.zeros(1, np.float32)
        pto_ls.run(program, "kernel", 0.0, trips, flag, out)
        found.append(out[0])
    return found


def test_planning_keeps_what_a_program_computes():
    rng, planned = random.Random(7), 0
    for _ in range(16):
        body = "; ".join([f"new {' '.join(NAMES)}", *statements(rng, {}, 0)])
        text = sketch(body, TILE, "%out: !pto.ptr<f32>")
        try:
            placed = compiled(text, passes=["canonicalize", "pto-plan-memory"])
        except CompileError as error:
            assert error.diagnostics[0].code == "memory-overflow"
            continue
        planned += placed.count("pto.alloc_tile") > 4
        assert results(placed) == results(text), text
    assert planned >= 2
