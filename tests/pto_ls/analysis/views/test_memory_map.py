import pytest

from pto_ls.analysis.views.memory_map import function_near, memory_map
from tests.pto_ls.analysis.cursors import reading
from tests.pto_ls.analysis.views.kernels import TILE, absolute, map_of, tiles_at
from tests.support import example, kernel


def test_a_map_has_addresses_lifetimes_aliases_and_the_peak():
    body = tiles_at(a=0, b=16384, same=16384, c=32768)
    text = kernel(body + absolute("a", "b") + absolute("same", "same") + absolute("b", "c"))
    plan = map_of(text)
    (space,) = plan.spaces
    assert [
        (
            block.name,
            block.addresses.start,
            [plan.lines[end] for end in block.lifetime],
            block.aliases,
        )
        for block in space.blocks
    ] == [("%a", 0, [10, 10], ()), ("%b", 16384, [10, 12], ("%same",)), ("%c", 32768, [12, 12], ())]
    position, size = space.peak()
    assert (plan.lines[position], size, space.capacity) == (10, 32768, 192 * 1024)


def test_a_function_with_an_error_has_no_map_but_its_neighbour_has():
    broken = kernel("pto.tabs ins(%x : i32)").replace("@kernel", "@broken")
    assert map_of(broken).startswith("line 2: ")
    assert map_of(kernel(tiles_at(a=0) + absolute("a", "a")) + broken).function == "kernel"


def test_the_buffer_of_a_queue_is_drawn_and_always_live():
    found = reading(example("matmul_relu"))
    (space,) = memory_map(found, function_near(found.document, 0, "activate")).spaces
    assert [(block.name, len(block.addresses)) for block in space.blocks] == [
        ("%slots", 32768),
        ("%activated", 8192),
    ]
    assert space.peak()[1] == 40960


KIB = 1024
HALF = TILE.replace("16x", "8x")
BUSY = absolute("x", "y")  # takes 32 KiB of its own
WRITE, READ = absolute("a", "a"), absolute("same", "same")
HALVES = (
    f"%low = pto.alloc_tile addr = %at_a : {HALF}\n"
    f"%middle = arith.constant 8192 : i64\n%high = pto.alloc_tile addr = %middle : {HALF}\n"
)
ZERO = "%zero = arith.constant 0.0 : f32\n"


def fill(name, type=TILE):
    return f"pto.texpands ins(%zero : f32) outs(%{name} : {type})\n"


def loop(body):
    return f"scf.for %i = %n to %m step %n {{\n{body}}}\n"


@pytest.mark.parametrize(
    ("body", "peak"),
    [
        pytest.param(WRITE + BUSY + READ, 48, id="same address"),
        pytest.param(WRITE + BUSY + fill("same") + READ, 32, id="overwritten"),
        pytest.param(BUSY + READ, 32, id="never written"),
        pytest.param(WRITE + loop(absolute("same", "z") + BUSY), 48, id="read in a loop"),
        pytest.param(loop(absolute("same", "z") + fill("a") + BUSY), 48, id="next iteration"),
        pytest.param(WRITE + BUSY + loop(fill("same") + READ), 32, id="overwritten in a loop"),
        pytest.param(WRITE + BUSY + f"scf.if %c {{\n{fill('same')}}}\n" + READ, 48, id="branch"),
        pytest.param(WRITE + BUSY + loop(fill("same")) + READ, 48, id="loop that may not run"),
        pytest.param(
            HALVES + fill("low", HALF) + BUSY + fill("high", HALF) + READ, 40, id="joined"
        ),
        pytest.param(
            HALVES + WRITE + BUSY + absolute("high", "high").replace(TILE, HALF), 40, id="a part"
        ),
        pytest.param(
            WRITE
            + BUSY
            + f"%view = pto.treshape %same : {TILE} -> {TILE}\n"
            + absolute("view", "view"),
            48,
            id="through a view",
        ),
        pytest.param(WRITE + BUSY + f"func.call @use(%same) : ({TILE}) -> ()", 48, id="call"),
    ],
)
def test_bytes_are_live_until_they_are_read_under_any_name(body, peak):
    tiles = tiles_at(a=0, same=0, x=16 * KIB, y=32 * KIB, z=48 * KIB)
    text = (
        kernel(ZERO + tiles + body, "%n: index, %m: index, %c: i1")
        + f"func.func private @use({TILE})"
    )
    (space,) = map_of(text).spaces
    assert space.peak()[1] == peak * KIB
