"""Builds `arith` ops on scalars or builtin vectors, with Python numbers for the constants."""

from dataclasses import replace

from compiler.dialect.attributes import DenseAttr, number_attr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Value
from compiler.dialect.types import F32, Scalar, Type, VectorType, element_of

Operand = Value | float


def holding(type: Type, element: Scalar) -> Type:
    """The type of this shape, with other elements."""
    return replace(type, element=element) if isinstance(type, VectorType) else element


class Formulas(Builder):
    def number(self, number: float, type: Type) -> Value:
        each = number_attr(number, element_of(type))
        value = DenseAttr((each,), type) if isinstance(type, VectorType) else each
        return self.value("arith.constant", value=value)

    def _alike(self, *operands: Operand) -> list[Value]:
        """A number takes the type of the value beside it."""
        type = next(x.type for x in operands if not isinstance(x, int | float))
        return [self.number(x, type) if isinstance(x, int | float) else x for x in operands]

    def arith(self, name: str, lhs: Operand, rhs: Operand) -> Value:
        return self.value(f"arith.{name}", *self._alike(lhs, rhs))

    def compare(self, lhs: Value, predicate: str, rhs: Operand) -> Value:
        name = "arith.cmpf" if element_of(lhs.type).is_float else "arith.cmpi"
        return self.value(name, *self._alike(lhs, rhs), predicate=predicate)

    def choose(self, condition: Value, on: Operand, off: Operand) -> Value:
        return self.value("arith.select", condition, *self._alike(on, off))

    def cast(self, name: str, value: Value, element: Scalar) -> Value:
        return self.value(f"arith.{name}", value, result=holding(value.type, element))

    def widened(self, value: Value) -> Value:
        """A float, as f32 if it is narrower."""
        return self.cast("extf", value, F32) if element_of(value.type).bits < F32.bits else value
