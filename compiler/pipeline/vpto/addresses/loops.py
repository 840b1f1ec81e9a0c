"""Makes a loop carry the pointers of its strided accesses, which move them on themselves."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from compiler.analysis.integers import AffineForms
from compiler.chip import Arch
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.integers import ADDRESS_BITS
from compiler.dialect.ir import Op, Value, block_of, insert_argument, ops_in, producer, terminator
from compiler.integers.affine import Affine
from compiler.pipeline.cleanup.control_flow import drop_needless_results
from compiler.pipeline.vpto.addresses.access import REACH, Obstacle, StridedAccess
from compiler.pipeline.vpto.addresses.scalars import BlockOrder, is_arithmetic, makers, write_sum
from compiler.pipeline.vpto.addresses.strides import Strides


@dataclass
class _Carried:
    """A pointer before the loop, at the start of an iteration, and at its end."""

    start: Value
    argument: Value
    following: Value


class VectorLoop:
    """An `scf.for` inside a vector scope."""

    def __init__(self, op: Op, forms: AffineForms[Value], arch: Arch) -> None:
        self.op = op
        self.forms = forms
        self.arch = arch
        self._order = BlockOrder(op.body)

    @cached_property
    def _strides(self) -> Strides:
        return Strides(self.op, self.forms)

    def step_of(self, access: StridedAccess) -> Affine[Value]:
        """The step of an access in this loop, 0 if it stays in place. Raises `Obstacle`."""
        around = access.op.parent_op()
        if around and around is not self.op:
            raise Obstacle(f"it is inside a `{around.name}`, not directly in the loop's body")
        strides, offset = self._strides, access.offset
        distance = strides.of(access.base)
        if offset:
            is_narrow = scalar_type(offset).bits < 64
            moved = strides.widened(offset, access.is_unsigned) if is_narrow else strides.of(offset)
            distance = (distance + moved * access.unit).wrapped(ADDRESS_BITS)
        if not distance:
            return distance
        if not access.can_post_update(self.arch):
            raise Obstacle(f"`{access.op.name}` has no post-update form")
        if not all(REACH.low <= self.forms.of(v).constant <= REACH.high for v in access.address):
            raise Obstacle("its address does not fit in 32 bits")
        step = access.step_for(distance, self.forms)
        if offset and not access.can_point_at(strides.on_first_iteration(offset)):
            raise Obstacle("its first offset may not be a whole number of elements")
        if not self._order.can_advance(step.terms, access.op):
            raise Obstacle("its step is not known until after the access")
        return step

    def carry_pointers(self) -> list[Value]:
        """Gives the values that the accesses no longer use."""
        steps = {}
        for access in filter(None, map(StridedAccess.of, ops_in(self.op.body))):
            try:
                steps[access] = self.step_of(access)
            except Obstacle:
                continue
        replaced: list[Value] = []
        carried: dict[Hashable, _Carried] = {}  # accesses to one address share a pointer
        for access, step in steps.items():
            if not step:
                continue
            offset = access.offset
            key = access.base, offset and self.forms.of(offset), access.step_type, access.unit
            if key not in carried:
                carried[key] = self._new_pointer(self._first_address(access))
            replaced += access.address
            self._order.advance(step.terms, access.op)
            varies = any(block_of(atom) is self.op.body for atom in step.terms)
            place = Builder.before(access.op) if varies else self._in_front(access)
            written = write_sum(place, step, access.step_type)
            carried[key].following = access.post_update(carried[key].argument, written)
        self._carry(list(carried.values()))
        return replaced

    def _in_front(self, access: StridedAccess) -> Builder:
        builder = Builder.before(self.op)
        builder.origin = access.op.origin
        return builder

    def _first_address(self, access: StridedAccess) -> Value:
        builder, first = self._in_front(access), self._strides.first
        offset = access.offset
        number = self._strides.on_first_iteration(offset) if offset else None
        copied = access.address if number is None else [access.base]
        for op in makers(copied, lambda op: op.parent is self.op.body and op.result not in first):
            builder.insert(op.clone(first))
        if offset and number is not None:
            offset = builder.constant(number, scalar_type(offset))
        base = first.get(access.base, access.base)
        return access.pointer(builder, base, offset and first.get(offset, offset))

    def _new_pointer(self, start: Value) -> _Carried:
        body = self.op.body
        argument = insert_argument(body, len(body.args), start.type, self.op.origin)
        return _Carried(start, argument, argument)

    def _carry(self, pointers: Sequence[_Carried]) -> None:
        """All at once: each change of the operands costs as much as there are of them."""
        loop, ending = self.op, terminator(self.op.body)
        loop.set_operands("inits", *loop.all("inits"), *(p.start for p in pointers))
        ending.set_operands("operands", *ending.operands, *(p.following for p in pointers))
        for pointer in pointers:
            loop.add_result(pointer.start.type)


def drop_idle_counters(loop: Op) -> list[Value]:
    """Stop carrying what is only used to compute its own next value; gives those next values."""
    ending, arguments = terminator(loop.body), loop.body.args[1:]
    following: dict[Value, Value] = dict(zip(arguments, ending.operands, strict=True))
    working = (op for op in loop.nested() if op is not ending and not _is_counting(op, loop))
    waiting = [operand for op in working for operand in op.operands]
    waiting += [a for a, result in zip(arguments, loop.results, strict=True) if result.first_use]
    needed = set()
    while waiting:
        if (value := waiting.pop()) not in needed:
            needed.add(value)
            if value in following:
                waiting.append(following[value])
            elif (op := producer(value)) and _is_counting(op, loop):
                waiting += op.operands
    for position, argument in enumerate(arguments):
        if argument not in needed:
            ending.operands[position] = argument
    drop_needless_results(loop)
    return [following[argument] for argument in arguments if argument not in needed]


def _is_counting(op: Op, loop: Op) -> bool:
    return op.parent is loop.body and is_arithmetic(op)
