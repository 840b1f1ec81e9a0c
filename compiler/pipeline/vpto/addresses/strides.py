"""How far each integer and pointer of a loop moves from one trip to the next.

A stride is a sum of values of the earlier trip. It holds up to the wrap-around of the value's type,
so only a widening needs a proof that nothing wraps.
"""

from compiler.analysis.integer_addresses import element_bytes, is_plain_address
from compiler.analysis.integers import AffineForms
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.integers import width_of
from compiler.dialect.ir import Op, Value, ops_in, owner, terminator
from compiler.dialect.types import PointerType, Scalar
from compiler.integers.affine import Affine
from compiler.integers.domain import Range
from compiler.integers.machine import as_signed
from compiler.pipeline.cleanup.scopes import may_run_early
from compiler.pipeline.vpto.addresses.access import Obstacle

Stride = Affine[Value]


class Strides:
    def __init__(self, loop: Op, forms: AffineForms[Value]) -> None:
        self.loop = loop
        self.forms = forms
        counter, *carried = loop.body.args
        self.first: dict[Value, Value] = dict(
            zip(loop.body.args, [loop["lower"], *loop.all("inits")], strict=True)
        )
        self._known: dict[Value, Stride | Obstacle] = {counter: forms.of(loop["step"])}
        for argument, following in zip(carried, terminator(loop.body).operands, strict=True):
            self._known[argument] = self._increment(argument, following)
        for op in ops_in(loop.body):
            found: Stride | Obstacle
            try:
                found = self._of_results(op)
            except Obstacle as obstacle:
                found = obstacle
            self._known |= dict.fromkeys(op.results, found)

    def of(self, value: Value) -> Stride:
        """Raises `Obstacle` for a value that does not move regularly."""
        found = self._known.get(value, Affine())
        if isinstance(found, Obstacle):
            raise Obstacle(found.reason, found.culprit)
        return found

    def widened(self, value: Value, is_unsigned: bool) -> Stride:
        """The stride of the value once it is extended."""
        stride, size = self.of(value), 1 << value.type.bits
        if not stride:
            return stride
        low, high = self.forms.of(value).bounds(self._range)
        least = 0 if is_unsigned else -size // 2
        longest = max(map(abs, stride.bounds(self.forms.integers.range)))
        # The true distance differs from the stride by a multiple of `size`, which is then 0.
        if (low - least) // size != (high - least) // size or high - low + longest >= size:
            reason = f"an {value.type} in its address may wrap around; compute in `index` instead"
            raise Obstacle(reason, owner(value))
        return stride

    def on_first_trip(self, value: Value) -> int | None:
        """Its value there, if that is a constant."""
        range_of = self.forms.integers.range
        found = self.forms.of(value).bounds(lambda atom: range_of(self.first.get(atom, atom)))
        return None if found.constant is None else as_signed(found.constant, width_of(value.type))

    def _increment(self, argument: Value, following: Value) -> Stride | Obstacle:
        # What does not depend on the argument is computed anyway, so it is used as it stands.
        forms = AffineForms(self.forms.integers, lambda v: argument in self.forms.of(v).terms)
        increment = (forms.of(following) - Affine.atom(argument)).wrapped(width_of(argument.type))
        if argument in increment.terms or not all(map(_is_integer, increment.terms)):
            reason = "the loop does not just add to a value that it carries"
            return Obstacle(reason, terminator(self.loop.body))
        return increment

    def _range(self, atom: Value) -> Range:
        """Up to wrap-around, as a sum is."""
        range_of, increment = self.forms.integers.range, self._known.get(atom)
        is_carried = atom in self.first and atom is not self.loop.body.args[0]
        if not is_carried or not isinstance(increment, Affine):
            return range_of(atom)
        lower, upper, step = map(range_of, CountedLoop.bounds(self.loop))
        additions = max(upper.high - 1 - lower.low, 0) // max(step.low, 1)
        start, (down, up) = range_of(self.first[atom]), increment.bounds(range_of)
        return Range(start.low + additions * min(down, 0), start.high + additions * max(up, 0))

    def _of_results(self, op: Op) -> Stride:
        if may_run_early(op):
            strides = [self.of(operand) for operand in op.operands]
            if not any(strides):
                return Affine()
            if (found := self._of_arithmetic(op, *strides)) is not None:
                return found.wrapped(width_of(op.result.type))
        raise Obstacle(f"its address depends on a `{op.name}` that has no fixed stride", op)

    def _of_arithmetic(self, op: Op, *strides: Stride) -> Stride | None:
        lhs, rhs = strides[0], strides[-1]
        if not op.results:
            return None
        given, type = op.operands[0].type, op.result.type
        if op.name == "pto.addptr":
            return lhs + rhs * element_bytes(type) if element_bytes(type) else None
        if op.name == "pto.castptr":
            retypes = isinstance(given, PointerType) and isinstance(type, PointerType)
            return lhs if retypes or is_plain_address(given, type) else None
        if not isinstance(type, Scalar):
            return None
        if op.is_integer_cast:
            widens = type.bits > given.bits
            return self.widened(op.operands[0], op.name.endswith("ui")) if widens else lhs
        if op.name in ("arith.addi", "arith.subi"):
            return lhs + rhs if op.name == "arith.addi" else lhs - rhs
        if op.name == "arith.muli" and not (lhs and rhs):
            return (lhs or rhs).times(self.forms.of(op["rhs" if lhs else "lhs"]))
        if op.name == "arith.shli":
            shift = self.forms.integers.constant(op["rhs"])
            return lhs * (1 << shift) if shift is not None and 0 <= shift < type.bits else None
        return None


def _is_integer(value: Value) -> bool:
    return isinstance(value.type, Scalar)
