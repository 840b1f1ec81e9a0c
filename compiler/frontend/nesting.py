"""Pairs each `{` of a region with its `}`. Where they do not balance, indentation decides."""

from collections.abc import Sequence

from compiler.syntax.pieces import Piece, Role

_MODULES = ("module", "builtin.module")


class Nesting:
    """By piece index: `ends[opener]` is its closer, or, if it is `unclosed`, what follows it."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.ends: dict[int, int] = {}
        self.unclosed: set[int] = set()
        self.stray: set[int] = set()
        self.chunks: list[range] = []
        self.resources: dict[int, list[Piece]] = {}  # by the start of their chunk
        self.deepest = (0, 0)  # depth, and the opener there
        self.pieces = pieces
        marks: list[int] = []
        start = 0
        for index in [index for index, piece in enumerate(pieces) if piece.shapes_tree]:
            if pieces[index].role in (Role.SEPARATOR, Role.END):
                self._pair(marks, index)
                # A file that starts with the heading of a dump has no program before it.
                if index or not pieces[index].is_dump_heading:
                    self.chunks.append(range(start, index))
                marks, start = [], index + 1
            elif pieces[index].role is Role.RESOURCES:
                self.resources.setdefault(start, []).append(pieces[index])
            else:
                marks.append(index)

    def _pair(self, marks: list[int], end: int) -> None:
        pieces = self.pieces
        # Only as many repairs as the count calls for: odd indentation alone is no error.
        excess = sum(pieces[index].opens - (pieces[index].role is Role.CLOSE) for index in marks)
        stack: list[int] = []
        for index in marks:
            piece = pieces[index]
            while excess > 0 and stack and self._has_ended(stack[-1], piece):
                self._abandon(stack.pop(), index)
                excess -= 1
            if piece.role is Role.CLOSE:
                if stack and not (excess < 0 and _deeper(piece, pieces[stack[-1]])):
                    self.ends[stack.pop()] = index
                else:
                    self.stray.add(index)
                    excess += 1
            if piece.opens:
                stack.append(index)
                self.deepest = max(self.deepest, (len(stack), index))
        while stack:
            self._abandon(stack.pop(), end)

    def _has_ended(self, opener: int, later: Piece) -> bool:
        piece = self.pieces[opener]
        if later.role is Role.CLOSE:
            return _deeper(piece, later)
        return later.head == "func.func" and piece.head not in _MODULES

    def _abandon(self, opener: int, limit: int) -> None:
        """End an unclosed region where the indentation falls back, or else at `limit`."""
        pieces, end = self.pieces, opener + 1
        if _deeper(pieces[end], pieces[opener]):
            while end < limit and (
                pieces[end].indent is None or _deeper(pieces[end], pieces[opener])
            ):
                end = self.after(end)
        self.ends[opener] = min(end, limit) if end > opener + 1 else limit
        self.unclosed.add(opener)

    def after(self, index: int) -> int:
        """The first piece after the statement that starts at `index`, regions included."""
        while index in self.ends:
            if index in self.unclosed:
                return self.ends[index]
            index = self.ends[index]
        return index + 1

    def repairs(self, start: int, end: int) -> tuple[tuple[int, int], ...]:
        """How the pieces in this range were paired against their look, counted from `start`."""
        if not (self.unclosed or self.stray):
            return ()
        repaired = (i for i in range(start, end) if i in self.unclosed or i in self.stray)
        return tuple((i - start, self.ends.get(i, i) - start) for i in repaired)


def _deeper(piece: Piece, other: Piece) -> bool:
    indent, other_indent = piece.indent, other.indent
    return indent is not None and other_indent is not None and indent > other_indent
