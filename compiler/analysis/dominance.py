"""Which blocks lie on every path to which, by the algorithm of Cooper, Harvey and Kennedy."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

B = TypeVar("B")


def post_order(entry: B, successors: Callable[[B], Iterable[B]]) -> list[B]:
    """The reachable nodes, each after all that were first reached through it."""
    order, seen, stack = [], {entry}, [(entry, iter(successors(entry)))]
    while stack:
        for following in stack[-1][1]:
            if following not in seen:
                seen.add(following)
                stack.append((following, iter(successors(following))))
                break
        else:
            order.append(stack.pop()[0])
    return order


class Dominance(Generic[B]):
    def __init__(self, entry: B, successors: Callable[[B], Iterable[B]]) -> None:
        order = post_order(entry, successors)
        number = {block: position for position, block in enumerate(order)}
        sources: dict[B, list[B]] = {block: [] for block in order}
        for block in order:
            for following in successors(block):
                sources[following].append(block)
        parent = {entry: entry}
        changed = True
        while changed:
            changed = False
            for block in reversed(order[:-1]):
                common, *others = (source for source in sources[block] if source in parent)
                for other in others:
                    while other is not common:
                        other, common = sorted((other, common), key=number.__getitem__)
                        other = parent[other]
                changed |= parent.get(block) is not common
                parent[block] = common
        self.parent = parent  # each block's immediate dominator
        # In a post-order of the dominator tree, a block's subtree is the run that ends with it.
        children: dict[B, list[B]] = {block: [] for block in order}
        for block in order[:-1]:
            children[parent[block]].append(block)
        self._subtree: dict[B, range] = {}
        for position, block in enumerate(post_order(entry, children.__getitem__)):
            first = min((self._subtree[child].start for child in children[block]), default=position)
            self._subtree[block] = range(first, position + 1)

    def dominates(self, first: B, second: B) -> bool:
        """As in MLIR, everything dominates a block that cannot be reached."""
        if second not in self._subtree:
            return True
        return self._subtree[second][-1] in self._subtree.get(first, ())
