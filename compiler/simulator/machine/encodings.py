"""Holds each op to the fields that it declares, with the numbers of this run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from compiler.dialect.interfaces.encoding import Encodes
from compiler.dialect.types import Shape
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.backends import is_for_vpto
from compiler.simulator.machine.cores import Core, Slots


class _Held(NamedTuple):
    slots: Slots
    places: Mapping[str, Sequence[int]]  # the slots of each operand

    def _get(self, name: str, position: int = 0) -> object:
        places = self.places.get(name, ())
        return self.slots[places[position]] if position < len(places) else None

    def number(self, name: str, position: int = 0) -> int | None:
        return found if isinstance(found := self._get(name, position), int) else None

    def extents(self, name: str) -> Shape:
        if isinstance(found := self._get(name), Tile):
            return found.valid
        return found.shape if isinstance(found, View) else ()

    def strides(self, name: str) -> Shape:
        return found.strides if isinstance(found := self._get(name), View) else ()

    def layout(self, name: str) -> str | None:
        return found.layout if isinstance(found := self._get(name), View) else None


def check_fields(
    core: Core,
    encodings: Sequence[Encodes],
    slots: Slots,
    places: Mapping[str, Sequence[int]],
) -> None:
    """A misfit is reported, and the op then does what it means."""
    for encoding in encodings:
        if not (encoding.by_library and is_for_vpto(core)):
            for misfit in encoding.check(core.op, _Held(slots, places), core.arch):
                core.warn(misfit.code, misfit.message())
