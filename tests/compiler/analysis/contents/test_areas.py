from itertools import product
from random import Random

from compiler.analysis.contents.areas import Area


def cells(*areas):
    return sorted(cell for area in areas if area for cell in product(*area))


def test_intersection_and_difference_agree_with_sets():
    random = Random(0)
    for _ in range(300):
        a, b = (
            Area.of(random.choices(range(1, 6), k=2), random.choices(range(5), k=2)) for _ in "ab"
        )
        assert cells(a & b) == sorted(set(cells(a)) & set(cells(b)))
        assert cells(*a.without(b)) == sorted(set(cells(a)) - set(cells(b)))
