"""Proves that cores keep to their own parts of a tensor: an element's indices tell who touches it.

Where each block stores 16 rows from row `16 * block`, an element's row gives away the block, so no
two blocks share one. The same holds for a row `block / 4` with a column `block % 4`, and for the
counter of a loop from `block` in steps of the number of blocks.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.footprints import Access
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.launches import answered_by
from compiler.analysis.value_flow import loop_counted_by
from compiler.chip import CACHE_LINE_BYTES
from compiler.dialect.interfaces.flow import CountedLoop, IfElse
from compiler.dialect.interfaces.integers import DIVIDE, MAXIMUM, REMAINDER, comparison
from compiler.dialect.interfaces.views import Shapes, Slices
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.tile.runtime import ANSWERS, LaunchQuery
from compiler.dialect.types import element_of
from compiler.integers.affine import Affine
from compiler.integers.domain import Integer, Range


class _Digit(NamedTuple):
    """An index is `base + step * atom` plus something in `rest`, up to whole turns of the atom."""

    atom: Value
    step: int
    base: Affine[Value]  # the same for all cores
    rest: Range


class Ownership:
    """Of the accesses in one function, among the cores that `query` tells apart."""

    def __init__(self, function: Op, query: LaunchQuery) -> None:
        asked = ((parameter, answered_by(parameter)) for parameter in function.body.args)
        limits: dict[Value, Integer] = {
            value: Integer(ANSWERS[each]) for value, each in asked if each
        }
        self._query, self._integers = query, integers_of_ir(limits)
        self._is_common: dict[Value, bool] = {}

    def holds(self, accesses: Sequence[Access]) -> bool:
        """Whether two different cores never touch the same bytes through these."""
        guards = {self._only_core(access.op) for access in accesses}
        if len(guards) == 1 and None not in guards:
            return True
        tensors: set[Hashable] = set()
        digits: list[dict[tuple[int, Value, int, Affine[Value]], Range]] = []
        for access in accesses:
            if not (window := self._window(access)):
                return False
            tensor, axes = window
            tensors.add(tensor)
            found = (
                (axis, digit)
                for axis, (offset, size) in enumerate(axes)
                for digit in self._digits(self._unclamped(offset), size)
                if self._keeps_to_lines(access, digit)
            )
            digits.append({(axis, d.atom, d.step, d.base): d.rest for axis, d in found})
        readable = []
        for key in digits[0] if len(tensors) == 1 else ():
            rests = [each.get(key) for each in digits]
            ends = [end for rest in rests if rest for end in rest]
            _, atom, step, _ = key
            if None not in rests and max(ends) - min(ends) < abs(step):
                readable.append(atom)
        return self._tell_the_core(readable)

    def _window(self, access: Access) -> tuple[Value, list[tuple[Value, int]]] | None:
        """The tensor, with an offset and the largest size in each of its dimensions."""
        op, value = access.op, access.value
        if value and op.is_scalar_access:
            return (value, [(op["offset"], 1)]) if self._is_the_same_for_all(value) else None
        maker = producer(value) if value and not op.reaches().get(access.role) else None
        if not maker or not isinstance(view := maker.spec.view, Slices) or not view.sizes:
            return None
        tensor = maker[view.source]
        if not isinstance(owner(tensor).spec.view, Shapes) or not self._is_the_same_for_all(tensor):
            return None
        sizes = (self._integers.range(size).high for size in maker.all(view.sizes))
        return tensor, list(zip(maker.all(view.offsets), sizes, strict=True))

    def _unclamped(self, offset: Value) -> Affine[Value]:
        """Generators write `max(offset, 0)`. That changes no window that is inside its tensor."""
        _, semantics, operands, *_ = self._integers.trace(offset)
        is_clamped = semantics is MAXIMUM and self._integers.constant(operands[1]) == 0
        return self._integers.affine(operands[0] if is_clamped else offset)

    def _keeps_to_lines(self, access: Access, digit: _Digit) -> bool:
        """A scalar store writes back a whole line, so a core's part must be made of whole lines."""
        if not access.op.is_scalar_access or not access.value:
            return True
        line = CACHE_LINE_BYTES // element_of(access.value.type).bytes
        is_inside = 0 <= digit.rest.low <= digit.rest.high < digit.step
        return is_inside and not digit.step % line and digit.base.divided(line) is not None

    def _digits(self, index: Affine[Value], size: int) -> Iterator[_Digit]:
        """The atoms that can be read off any number from `index` up to `index + size`."""
        base = Affine(0, {a: n for a, n in index.terms.items() if self._is_the_same_for_all(a)})
        own = index - base
        for atom, step in own.terms.items():
            low, high = self._integers.range(atom)
            turn = step * (high - low + 1)
            finer = {a: n for a, n in own.terms.items() if a is not atom and n % turn}
            rest = Affine(own.constant, finer).bounds(self._integers.range)
            if rest.high + size - 1 - rest.low < abs(step):
                yield _Digit(atom, step, base, Range(rest.low, rest.high + size - 1))

    def _tell_the_core(self, atoms: Sequence[Value]) -> bool:
        """Whether whoever knows these values can work out the answer to the query."""
        known, waiting = set(), list(atoms)
        halves: dict[tuple[Value, Value], set[object]] = {}
        while waiting:
            if (value := waiting.pop()) in known:
                continue
            known.add(value)
            _, semantics, operands, *_ = self._integers.trace(value)
            if answered_by(value) is self._query:
                return True
            if loop := loop_counted_by(value):
                waiting += self._behind_counter(loop)
            elif semantics and semantics.is_cast:
                waiting += operands
            elif (
                semantics and semantics.affine and not self._integers.affine(value).terms.get(value)
            ):
                waiting += (digit.atom for digit in self._digits(self._integers.affine(value), 1))
            elif semantics and semantics.exact in (DIVIDE.exact, REMAINDER.exact):
                dividend, divisor = operands
                seen = halves.setdefault((dividend, divisor), set())
                seen.add(semantics.exact)
                is_whole = len(seen) == 2 or (
                    self._integers.constant(divisor),
                    semantics.exact,
                ) == (1, DIVIDE.exact)
                waiting += [dividend] if is_whole and self._is_the_same_for_all(divisor) else []
        return False

    def _behind_counter(self, loop: Op) -> list[Value]:
        lower, upper, step = map(self._integers.affine, CountedLoop.bounds(loop))
        if not (span := upper - lower).terms:
            stride = step.constant if step.constant > 0 and not step.terms else 1
            last = (span.constant - 1) // stride * stride
            return [digit.atom for digit in self._digits(lower, last + 1)]
        # From `n * block` in steps of `n * blocks`, no two blocks ever meet.
        own = {a: n for a, n in lower.terms.items() if not self._is_the_same_for_all(a)}
        if [answered_by(atom) for atom in own] != [LaunchQuery.BLOCK_INDEX]:
            return []
        ((block, size),) = own.items()
        counts = [(answered_by(atom), n) for atom, n in step.terms.items()]
        is_asked = counts == [(LaunchQuery.BLOCK_COUNT, size)] and not step.constant
        is_written_out = not counts and not step.constant % size
        return [block] if is_asked or is_written_out else []

    def _only_core(self, op: Op) -> int | None:
        """The one answer to the query with which the op is run, if a branch says so."""
        for outer in op.ancestors():
            test = producer(outer.operands[0]) if isinstance(outer.spec.flow, IfElse) else None
            if not test or test.integer() is not comparison("eq"):
                continue
            if answered_by(test.operands[0]) is self._query and outer.regions[0].is_ancestor(op):
                return self._integers.constant(test.operands[1])
        return None

    def _is_the_same_for_all(self, value: Value) -> bool:
        """Whether it follows from constants and the launch's arguments alone."""
        known, waiting = self._is_common, [value]
        while waiting:
            current = waiting[-1]
            op = producer(current)
            if (query := answered_by(current)) or not op or not op.spec.is_pure or op.regions:
                is_argument = not op and owner(current).spec.is_function
                is_ours = query is self._query or query is LaunchQuery.SUBBLOCK_INDEX
                known[waiting.pop()] = not is_ours if query else is_argument
            elif missing := [operand for operand in op.operands if operand not in known]:
                waiting += missing
            else:
                known[waiting.pop()] = all(known[operand] for operand in op.operands)
        return known[value]
