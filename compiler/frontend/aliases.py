"""The aliases that are defined up to some place. One more costs the same however many there are."""

from collections.abc import Iterator, Mapping

from compiler.dialect.types import Attr

Meanings = Mapping[str, Attr | None]


class _Prefix(Meanings):
    """The entries that a table has now. The table may grow, but these never change."""

    def __init__(self, table: dict[str, tuple[int, Attr | None]]) -> None:
        self.table = table  # by name: the position and the meaning
        self._length = len(table)

    def __getitem__(self, name: str) -> Attr | None:
        position, meaning = self.table[name]
        if position >= self._length:
            raise KeyError(name)
        return meaning

    def __iter__(self) -> Iterator[str]:
        return (name for name, (position, _) in self.table.items() if position < self._length)

    def __len__(self) -> int:
        return self._length


def extended(aliases: Meanings, name: str, meaning: Attr | None) -> Meanings:
    """The aliases with one more. They share a table, unless it has gone on in another way."""
    if name in aliases and aliases[name] == meaning:
        return aliases
    if isinstance(aliases, _Prefix) and len(aliases) == len(aliases.table) and name not in aliases:
        table = aliases.table
    else:
        kept = (entry for entry in aliases.items() if entry[0] != name)
        table = {other: (position, value) for position, (other, value) in enumerate(kept)}
    table[name] = len(table), meaning
    return _Prefix(table)
