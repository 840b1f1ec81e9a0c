"""Gives a tile another element type, and all that holds the same data.

    func.func @scale(%x: !pto.ptr<f32>) {
      %t = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
      pto.tmuls ins(%t, %half : !pto.tile_buf<vec, 16x64xf32>, f32) ...

becomes

    func.func @scale(%x: !pto.ptr<f16>) {
      %t = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf16>
      pto.tmuls ins(%t, %half : !pto.tile_buf<vec, 16x64xf16>, f16) ...

At each op, as many operands of the old type follow as its rules accept. So the change ends at a
conversion, and at the accumulator of a product.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import isfinite

from compiler.analysis.value_flow import flows_to, merged_in
from compiler.dialect.floats import FORMATS
from compiler.dialect.inspection import Inspector
from compiler.dialect.interfaces.integers import limits_of
from compiler.dialect.interfaces.views import Reinterprets
from compiler.dialect.ir import Op, Value, calls_in, constant_op, owner, retype, users
from compiler.dialect.site import Fault
from compiler.dialect.types import (
    MultiTileType,
    PointerType,
    Scalar,
    ShapedType,
    TileType,
    Type,
    element_of,
    narrowed,
)
from pto_ls.analysis.refactorings.draft import Draft, Literal
from pto_ls.analysis.refactorings.tile_flow import TileFlow


def retype_tile(draft: Draft, flow: TileFlow, tile: Value, element: Scalar) -> None:
    if element != element_of(tile.type):
        _Retyping(draft, flow, element_of(tile.type), element).spread_from(tile)


class _Retyping:
    def __init__(self, draft: Draft, flow: TileFlow, old: Scalar, new: Scalar) -> None:
        self._draft, self._flow, self._old, self._new = draft, flow, old, new

    def _changed(self, type: Type) -> Type:
        if isinstance(type, MultiTileType):
            return replace(type, slot=narrowed(self._changed(type.slot), TileType))
        if isinstance(type, TileType | ShapedType | PointerType):
            return replace(type, element=self._new) if type.element == self._old else type
        return self._new if type == self._old else type

    def _is_old(self, value: Value) -> bool:
        return self._changed(value.type) != value.type

    def spread_from(self, tile: Value) -> None:
        waiting = [tile]
        while waiting:
            if self._is_old(value := waiting.pop()):
                retype(value, self._changed(value.type))
                waiting += self._followers(value)

    def _followers(self, value: Value) -> Iterator[Value]:
        draft = self._draft
        for alias in self._flow.aliases.get(value, ()):
            same_place = self._flow.bytes[alias].start == self._flow.bytes[value].start
            if not same_place or element_of(alias.type) not in (self._old, self._new):
                raise draft.refusal(owner(alias), f"shares only bytes with {draft.name(value)}")
            yield alias
        for source in merged_in(value):
            if constant_op(source):
                raise draft.refusal(owner(value), "starts a value of this type from a constant")
            yield source
        for op in (owner(value), *users(value)):
            if op is draft.function:
                name = op.attr("sym_name")
                if calls := [c for c in calls_in(draft.module) if c.attr("callee") == name]:
                    raise draft.refusal(calls[0], f"passes {draft.name(value)} in its old type")
            elif op.spec.is_call or op.spec.is_return or op.spec.sync:
                raise draft.refusal(op, f"shares {draft.name(value)} with another function")
            elif op.regions or op.spec.is_terminator:
                yield from flows_to(op, value)
            else:
                yield from self._followers_at(op)

    def _followers_at(self, op: Op) -> Iterator[Value]:
        values = dict.fromkeys((*op.operands, *op.results))
        others = {element_of(value.type) for value in values} - {self._old, self._new}
        if others and isinstance(op.spec.view, Reinterprets):
            raise self._draft.refusal(op, "reads the same bytes as another element type")
        old = list(filter(self._is_old, values))
        choices = (c for size in range(len(old), -1, -1) for c in combinations(old, size))
        chosen = next((choice for choice in choices if not self._faults(op, choice)), None)
        if chosen is None:
            fault = self._faults(op, old)[0]
            raise self._draft.refusal(op, f"cannot take {self._new}: {fault.message}")
        for position, value in enumerate(op.operands):
            if value in chosen and (constant := constant_op(value)):
                self._draft.set_literal(op, position, self._literal(op, constant.attr("value")))
        yield from (value for value in chosen if not constant_op(value))

    def _faults(self, op: Op, followers: Sequence[Value]) -> Sequence[Fault]:
        """What the verifier would say of the op, if these values had the new type too."""
        before = {value: value.type for value in followers}
        for value in followers:
            retype(value, self._changed(value.type))
        faults = Inspector().faults(op)
        for value, type in before.items():
            retype(value, type)
        return faults

    def _literal(self, user: Op, number: float) -> Literal:
        new = self._new
        if form := FORMATS.get(new.text):
            rounded = form.decode(bits := form.encode(number))
            if isfinite(rounded) == isfinite(number) and bool(rounded) == bool(number):
                return Literal(form.spell(bits), new)
        low, high = limits_of(new)
        if not new.is_float and low <= number <= high and number == int(number):
            return Literal(str(int(number)), new)
        raise self._draft.refusal(user, f"takes the constant {number:g}, which {new} cannot hold")
