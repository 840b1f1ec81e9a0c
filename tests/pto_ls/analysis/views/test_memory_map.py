from tests.pto_ls.analysis.views.kernels import absolute, map_of, tiles_at
from tests.support import kernel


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
