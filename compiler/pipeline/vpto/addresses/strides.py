"""How far each integer and pointer of a loop moves from one iteration to the next.

A stride is a sum of values of the earlier iteration. It holds up to the wrap-around of the value's
type, so only a widening needs a proof that nothing wraps.
"""

from compiler.analysis.integer_addresses import is_plain_address
from compiler.analysis.integers import AffineForms
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.integers import width_of
from compiler.dialect.interfaces.views import Reinterprets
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
        stride, size = self.of(value), 1 << scalar_type(value).bits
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

    def on_first_iteration(self, value: Value) -> int | None:
        """What a value is in the first iteration, if that is a constant."""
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
        """The range of an atom. As with a sum, it holds up to wrap-around."""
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
        if not op.results or not isinstance(type := op.result.type, Scalar | PointerType):
            return None
        given, semantics = op.operands[0].type, op.integer()
        if isinstance(op.spec.view, Reinterprets):
            retypes = isinstance(given, PointerType) and isinstance(type, PointerType)
            return strides[0] if retypes or is_plain_address(given, type) else None
        if semantics and semantics.is_cast:
            widens = width_of(type) > width_of(given)
            return self.widened(op.operands[0], semantics.is_unsigned) if widens else strides[0]
        if not semantics or not (apply := semantics.affine):
            return None
        pairs = list(zip(op.operands, strides, strict=True))
        if apply(*(Affine.atom(v) if stride else Affine(1) for v, stride in pairs)) is None:
            return None  # it is not linear in the operands that move
        moved = apply(*(stride or self.forms.of(v) for v, stride in pairs))
        still = apply(*(Affine() if stride else self.forms.of(v) for v, stride in pairs))
        return None if moved is None or still is None else moved - still


def _is_integer(value: Value) -> bool:
    return isinstance(value.type, Scalar)
