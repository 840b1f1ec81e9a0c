"""The functions of a text. Each is kept from the last version of it, patched, or walked anew."""

from collections import defaultdict, deque
from collections.abc import Hashable

from compiler.frontend.nesting import Nesting
from compiler.frontend.patching import patch
from compiler.frontend.tree import Block, Node, Unit
from compiler.frontend.walker import Walker
from compiler.syntax.chunks import Chunks
from compiler.syntax.terms import Vocabulary


class Functions:
    def __init__(self, chunks: Chunks, nesting: Nesting, previous: "Functions | None") -> None:
        """`previous` is used up."""
        self._chunks = chunks
        self._nesting = nesting
        # By their header, their surroundings and any repairs of their braces; in written order.
        self._known: dict[Hashable, deque[Node]] = defaultdict(deque)
        self._reusable = previous._known if previous else {}

    def read(self, first: int, block: Block, vocabulary: Vocabulary) -> Node:
        """The function that starts at the chunk `first`, and stands in `block`."""
        end = self._nesting.after(first)
        chunks = self._chunks.items[first:end]
        repairs = self._nesting.repairs(first, end)
        key = (chunks[0], block.context, vocabulary, repairs and (repairs, len(chunks)))
        node = similar.popleft() if (similar := self._reusable.get(key)) else None
        if node and node.unit.chunks != chunks and not patch(node.unit, chunks, vocabulary):
            node.unit.release()
            node = None
        if node is None:
            walker = Walker(Unit(chunks), first, self._nesting, vocabulary)
            node = walker.op_with_regions(first, Block(None, block.context))
            walker.scope.finish()
        node.block, node.unit.offset = block, self._chunks.starts[first]
        self._known[key].append(node)
        return node

    def release_outdated(self) -> None:
        for similar in self._reusable.values():
            for node in similar:
                node.unit.release()
        self._reusable = {}
