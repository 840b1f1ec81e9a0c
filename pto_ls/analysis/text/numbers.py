"""The real numbers behind names and `?`, in a program as it is being typed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.integers import COUNTER, Derivation, Integers
from compiler.dialect.interfaces.flow import CountedLoop, Select
from compiler.dialect.interfaces.views import ViewOf
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import INDEX, Dim, MultiTileType, TileType, ViewType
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
        view = node.op.spec.view if node else None
        role = (
            view.source
            if isinstance(view, ViewOf)
            else "inputs"
            if node and node.name == CAST
            else ""
        )
        current = next(iter(node.definitions(role)), None) if node else None


def made_by(value: Definition, *names: str) -> Node | None:
    """The nearest such op in the value's chain."""
    nodes = (sound_node(link) for link in origin_chain(value) if not link.is_argument)
    return next((node for node in nodes if node and node.name in names), None)


class Numbers:
    def __init__(self) -> None:
        self._integers = Integers(trace_written)

    def of(self, value: Definition | None) -> Number:
        return Number(value.name if value else "?", self._integers.bounded(value))

    def operands(self, node: Node | None, role: str) -> list[Number]:
        return [self.of(value) for value in node.definitions(role)] if node else []

    def view_shape(self, view: Definition) -> list[Number]:
        assert isinstance(view.fact.type, ViewType)
        node = made_by(view, "pto.make_tensor_view", "pto.partition_view")
        given = self.operands(node, "sizes") or self.operands(node, "shape")
        return _behind(view.fact.type.shape, given)

    def valid_shape(self, value: Definition) -> list[Number]:
        """As it was made; `pto.set_validshape` may change it later."""
        node = made_by(
            value, "pto.alloc_tile", "pto.alloc_multi_tile", "pto.subview", "pto.treshape"
        )
        given = [
            next(iter(self.operands(node, role)), fixed(None))
            for role in ("valid_row", "valid_col")
        ]
        return _behind(tile_of(value).valid, given)


def tile_of(value: Definition) -> TileType:
    type: TileType | MultiTileType = value.fact.type
    return type.slot if isinstance(type, MultiTileType) else type


def _behind(written: Sequence[Dim], given: Sequence[Number]) -> list[Number]:
    if len(given) != len(written):
        return list(map(fixed, written))
    return [
        number if dim is None else fixed(dim) for dim, number in zip(written, given, strict=True)
    ]
