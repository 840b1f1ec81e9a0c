"""The real numbers behind names and `?`, in a program as it is being typed."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.integers import COUNTER, Derivation, Integers
from compiler.dialect.interfaces.flow import CountedLoop, Select
from compiler.dialect.interfaces.views import Shapes, Slices, ViewOf
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import INDEX, Dim, MultiTileType, TileType, ViewType, narrowed
from compiler.frontend.tree import Definition, Node
from compiler.integers.domain import Range


def sound_node(value: Definition) -> Node | None:
    """The op that makes the value, or owns its block, if nothing is wrong with that op."""
    node = value.block.owner if value.is_argument else value.node
    is_sound = node and node.site and not node.site.faults and not value.fact.broken
    return node if is_sound else None


def trace_written(value: Definition | None) -> Derivation[Definition | None]:
    node = sound_node(value) if value else None
    if value is None or node is None:
        return Derivation(value.fact.type if value else INDEX)
    type, flow = value.fact.type, node.op.spec.flow
    if value.is_argument:
        is_counter = isinstance(flow, CountedLoop) and value.fact.index == 0
        return Derivation(type, COUNTER, node.operands[:3]) if is_counter else Derivation(type)
    if isinstance(flow, Select):
        return Derivation(type, alternatives=node.operands[1:], condition=node.operands[0])
    if len(node.results) != 1 or not (semantics := node.op.integer()):
        return Derivation(type)
    roles = semantics.operands
    given = node.operands if roles is None else [v for r in roles for v in node.definitions(r)]
    return Derivation(type, semantics, given)


class Number(NamedTuple):
    """An integer: the name that it is written with, and what is known of its value."""

    name: str
    range: Range | None = None

    @property
    def constant(self) -> int | None:
        return self.range.constant if self.range else None

    def __str__(self) -> str:
        return self.name if self.constant is None else str(self.constant)


def fixed(dim: Dim) -> Number:
    return Number("?", None if dim is None else Range(dim, dim))


def origin_chain(value: Definition) -> Iterator[Definition]:
    """The value, the one whose memory it shares, and so on back."""
    seen = set()
    current: Definition | None = value
    while current and current not in seen:
        seen.add(current)
        yield current
        node = None if current.is_argument else sound_node(current)
        current = _source_of(node) if node else None


def _source_of(node: Node) -> Definition | None:
    if isinstance(node.view, ViewOf):
        return node.definitions(node.view.source)[0]
    return next(iter(node.operands), None) if node.name == CAST else None


def made_by(value: Definition, is_wanted: Callable[[Node], object]) -> Node | None:
    """The nearest wanted op among those that make the values of `origin_chain`."""
    nodes = (sound_node(link) for link in origin_chain(value) if not link.is_argument)
    return next((node for node in nodes if node and is_wanted(node)), None)


def makes_tensor(node: Node) -> bool:
    return isinstance(node.view, Shapes)


def cuts_window(node: Node) -> bool:
    return isinstance(node.view, Slices) and node.view.sizes is not None


def _sizes_tile(node: Node) -> bool:
    """Whether the op gives its result a valid shape, and does not keep that of its source."""
    return "valid_row" in node.op.spec.operands or node.name == "pto.treshape"


class Numbers:
    def __init__(self) -> None:
        self._integers = Integers(trace_written)

    def of(self, value: Definition | None) -> Number:
        return Number(value.name if value else "?", self._integers.bounded(value))

    def operands(self, node: Node | None, role: str) -> list[Number]:
        return [self.of(value) for value in node.definitions(role)] if node else []

    def view_shape(self, view: Definition) -> list[Number]:
        assert isinstance(view.fact.type, ViewType)
        node = made_by(view, lambda node: makes_tensor(node) or cuts_window(node))
        given = self.operands(node, "sizes") or self.operands(node, "shape")
        return _behind(view.fact.type.shape, given)

    def valid_shape(self, value: Definition) -> list[Number]:
        """The valid shape that a tile is made with. A later op may change it."""
        node = made_by(value, _sizes_tile)
        given = [
            next(iter(self.operands(node, role)), fixed(None))
            for role in ("valid_row", "valid_col")
        ]
        return _behind(tile_of(value).valid, given)


def tile_of(value: Definition) -> TileType:
    type = value.fact.type
    return type.slot if isinstance(type, MultiTileType) else narrowed(type, TileType)


def _behind(written: Sequence[Dim], given: Sequence[Number]) -> list[Number]:
    if len(given) != len(written):
        return list(map(fixed, written))
    return [
        number if dim is None else fixed(dim) for dim, number in zip(written, given, strict=True)
    ]
