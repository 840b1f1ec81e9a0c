"""Pairs each `{` of a region with its `}`. Where they do not balance, indentation decides."""

from collections.abc import Sequence

from compiler.syntax.chunks import Chunk, Role, brace_excess

_MODULES = ("module", "builtin.module")


class Nesting:
    """`ends` gives the chunk that closes each opening one, or follows it if it is `unclosed`."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.ends: dict[int, int] = {}
        self.unclosed: set[int] = set()
        self.stray: set[int] = set()
        self.programs: list[range] = []
        self.resources: dict[int, list[Chunk]] = {}  # by the start of their program
        self.deepest = (0, 0)  # depth, and the opener there
        self.chunks = chunks
        marks: list[int] = []
        start = 0
        for index in [index for index, chunk in enumerate(chunks) if chunk.shapes_tree]:
            if chunks[index].role in (Role.SEPARATOR, Role.END):
                self._pair(marks, index)
                # A file that starts with the heading of a dump has no program before it.
                if index or not chunks[index].is_dump_heading:
                    self.programs.append(range(start, index))
                marks, start = [], index + 1
            elif chunks[index].role is Role.RESOURCES:
                self.resources.setdefault(start, []).append(chunks[index])
            else:
                marks.append(index)

    @property
    def is_balanced(self) -> bool:
        return not (self.unclosed or self.stray)

    def _pair(self, marks: list[int], end: int) -> None:
        chunks = self.chunks
        # Only as many repairs as the count calls for: odd indentation alone is no error.
        excess = brace_excess(map(chunks.__getitem__, marks))
        stack: list[int] = []
        for index in marks:
            chunk = chunks[index]
            while excess > 0 and stack and self._has_ended(stack[-1], chunk):
                self._abandon(stack.pop(), index)
                excess -= 1
            if chunk.role is Role.CLOSE:
                if stack and not (excess < 0 and _deeper(chunk, chunks[stack[-1]])):
                    self.ends[stack.pop()] = index
                else:
                    self.stray.add(index)
                    excess += 1
            if chunk.opens:
                stack.append(index)
                self.deepest = max(self.deepest, (len(stack), index))
        while stack:
            self._abandon(stack.pop(), end)

    def _has_ended(self, opener: int, later: Chunk) -> bool:
        chunk = self.chunks[opener]
        if later.role is Role.CLOSE:
            return _deeper(chunk, later)
        return later.head == "func.func" and chunk.head not in _MODULES

    def _abandon(self, opener: int, limit: int) -> None:
        """End an unclosed region where the indentation falls back, or else at `limit`."""
        chunks, end = self.chunks, opener + 1
        if _deeper(chunks[end], chunks[opener]):
            while end < limit and (
                chunks[end].indent is None or _deeper(chunks[end], chunks[opener])
            ):
                end = self.after(end)
        self.ends[opener] = min(end, limit) if end > opener + 1 else limit
        self.unclosed.add(opener)

    def after(self, index: int) -> int:
        """The first chunk after the statement that starts at `index`, regions included."""
        while index in self.ends:
            if index in self.unclosed:
                return self.ends[index]
            index = self.ends[index]
        return index + 1

    def repairs(self, start: int, end: int) -> tuple[tuple[int, int], ...]:
        """How the chunks in this range were paired against their look, counted from `start`."""
        if self.is_balanced:
            return ()
        repaired = (i for i in range(start, end) if i in self.unclosed or i in self.stray)
        return tuple((i - start, self.ends.get(i, i) - start) for i in repaired)


def _deeper(chunk: Chunk, other: Chunk) -> bool:
    indent, other_indent = chunk.indent, other.indent
    return indent is not None and other_indent is not None and indent > other_indent
