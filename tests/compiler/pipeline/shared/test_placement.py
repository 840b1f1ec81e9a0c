import random
from itertools import combinations

from compiler.analysis.liveness import Lifetime
from compiler.pipeline.shared.placement import Request, largest_first, place


def test_placed_buffers_are_aligned_in_bounds_and_apart():
    rng, placed = random.Random(1), 0
    for _ in range(200):
        starts = [rng.randrange(30) for _ in range(rng.randrange(1, 20))]
        buffers = [
            Request(rng.randrange(1, 40), rng.choice([1, 8]), Lifetime(at, at + rng.randrange(8)))
            for at in starts
        ]
        if found := place(buffers, range(5, 140)):
            placed += 1
            for one in buffers:
                assert 5 <= found[one] <= 140 - one.size
                assert found[one] % one.alignment == 0
            for one, other in combinations(sorted(buffers, key=found.get), 2):
                assert found[one] + one.size <= found[other] or not one.lifetime.overlaps(
                    other.lifetime
                )
    assert placed > 100


def test_a_buffer_takes_the_lowest_place_that_is_free_all_its_life():
    rng = random.Random(2)
    for _ in range(50):
        starts = [rng.randrange(60) for _ in range(25)]
        buffers = [
            Request(rng.randrange(1, 9), rng.choice([1, 4]), Lifetime(at, at + rng.randrange(40)))
            for at in starts
        ]
        earlier = {}
        for buffer, address in largest_first(buffers, range(1000)).items():
            taken = {
                start + byte
                for other, start in earlier.items()
                if other.lifetime.overlaps(buffer.lifetime)
                for byte in range(other.size)
            }
            places = range(0, 1000, buffer.alignment)
            assert address == next(
                at for at in places if taken.isdisjoint(range(at, at + buffer.size))
            )
            earlier[buffer] = address
