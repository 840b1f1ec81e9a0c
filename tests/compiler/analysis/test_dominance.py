from itertools import product
from random import Random

from compiler.analysis.dominance import Dominance, post_order


def reachable(edges, without=None):
    if without == 0:
        return set()
    return set(post_order(0, lambda node: (n for n in edges[node] if n != without)))


def test_a_block_dominates_those_that_cannot_be_reached_without_it():
    random = Random(3)
    for _ in range(100):
        edges = [random.sample(range(7), random.randint(0, 3)) for _ in range(7)]
        dominance = Dominance(0, edges.__getitem__)
        for first, second in product(range(7), repeat=2):
            assert dominance.dominates(first, second) == (second not in reachable(edges, first))
