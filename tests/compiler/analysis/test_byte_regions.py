from itertools import product
from random import Random

import pytest

from compiler.analysis.byte_regions import ByteRegion, shared_bytes
from compiler.chip import Space


def addresses(start, run, repeats):
    steps = [range(run), *([n * pitch for n in range(count)] for count, pitch in repeats)]
    return {start + sum(step) for step in product(*steps)}


def random_region(random):
    start, run = random.randrange(40), random.randint(1, 6)
    pitches = [0, 1, 3, 4, 8, 8, 12, 16, 32, 50, 64, -8, -20]
    repeats = [(random.randint(1, 4), random.choice(pitches)) for _ in range(random.randrange(4))]
    region = ByteRegion.strided(Space.VEC, None, start, run, repeats)
    held = addresses(region.start, region.run, region.axes)
    wanted = addresses(start, run, repeats)
    assert held == wanted if region.is_exact else held >= wanted
    assert (region.start, region.end) == (min(wanted), max(wanted) + 1)
    return region, held


@pytest.mark.parametrize("seed", range(10))
def test_every_answer_agrees_with_sets_of_addresses(seed):
    random = Random(seed)
    for _ in range(300):
        (a, in_a), (b, in_b) = random_region(random), random_region(random)
        both = in_a & in_b
        assert a.overlaps(b) == bool(both)
        assert a.shared_byte(b) in (both or {None})
        assert a.first_gap(b) == min(in_b - in_a, default=None)
        stretch = shared_bytes(a, b)
        assert set(stretch) <= both and stretch.start == min(both) if both else stretch is None


def test_columns_of_an_endless_tensor_are_told_apart_at_once():
    left, right = (ByteRegion.strided(Space.GM, "x", at, 64, [(2**60, 128)]) for at in (0, 64))
    assert not left.overlaps(right)
    assert left.overlaps(right.moved(1))


def test_what_is_too_costly_to_compare_may_overlap_but_is_not_sure_to():
    even = ByteRegion.strided(Space.GM, "x", 0, 1, [(10**6, 4)])
    odd = ByteRegion.strided(Space.GM, "x", 1, 1, [(10**6, 6)])
    assert even.overlaps(odd)
    assert even.shared_byte(odd) is None


def test_only_an_absolute_address_in_global_memory_may_lie_behind_another_root():
    assert ByteRegion(Space.GM, "x").overlaps(ByteRegion(Space.GM))
    assert not ByteRegion(Space.GM, "x").overlaps(ByteRegion(Space.GM, "y"))
    assert not ByteRegion(Space.VEC, "x").overlaps(ByteRegion(Space.VEC))
