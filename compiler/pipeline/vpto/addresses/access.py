"""A load or store that could become post-update, and the steps that it can take."""

from dataclasses import dataclass

from compiler.analysis.integer_addresses import element_bytes
from compiler.analysis.integers import AffineForms
from compiler.chip import Arch
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.integers import limits_of
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import I32, INDEX, Scalar
from compiler.dialect.vpto.vector.addressing import Addressing, OffsetUnit
from compiler.integers.affine import Affine
from compiler.integers.domain import Range

REACH = limits_of(I32)  # an instruction takes its offset or step as 32 bits of bytes


class Obstacle(Exception):
    """Why an access stays as it is. `reason` follows "because"."""

    def __init__(self, reason: str, culprit: Op | None = None) -> None:
        self.reason = reason
        self.culprit = culprit


@dataclass(frozen=True)
class StridedAccess:
    op: Op
    addressing: Addressing

    @staticmethod
    def of(op: Op) -> "StridedAccess | None":
        """The access that an op makes, unless it makes none or is post-update already."""
        addressing: Addressing | None = op.spec.fact(Addressing)
        if addressing is None or addressing.is_post_update(op):
            return None
        return StridedAccess(op, addressing) if element_bytes(op[addressing.base].type) else None

    @property
    def base(self) -> Value:
        return self.op[self.addressing.base]

    @property
    def offset(self) -> Value | None:
        """What is added to the base before the access."""
        return self.op[self._step_name] if self.addressing.adds_offset(self.op) else None

    @property
    def address(self) -> list[Value]:
        return [self.base, self.offset] if self.offset else [self.base]

    @property
    def unit(self) -> int:
        return self.addressing.unit_bytes(self.op)

    @property
    def is_unsigned(self) -> bool:
        return self.addressing.unit is OffsetUnit.BLOCK

    @property
    def step_type(self) -> Scalar:
        written = self.op.get(self._step_name)
        return scalar_type(written) if written else INDEX

    @property
    def _step_name(self) -> str:
        return self.addressing.offset or ""

    def can_post_update(self, arch: Arch) -> bool:
        """Offsets in masks have a unit only where there are registers to mask."""
        has_form = bool(self.addressing.updated_base and self.addressing.offset)
        return has_form and (
            self.addressing.unit is not OffsetUnit.MASK or arch.has_vector_registers
        )

    def step_for(self, distance: Affine[Value], forms: AffineForms[Value]) -> Affine[Value]:
        """A distance in bytes, in the op's own unit. Raises `Obstacle` if the op cannot go it."""
        name, immediate = f"`{self.op.name}`", self.addressing.immediate
        if not all(REACH.low <= number <= REACH.high for number in distance.numbers):
            raise Obstacle("its step does not fit in 32 bits")
        step = distance.divided(self.unit)
        if step is None:
            size = "may not be" if distance.terms else f"of {distance.constant} bytes is not"
            raise Obstacle(
                f"its step {size} a multiple of the {self.unit} bytes that {name} counts"
            )
        if immediate and step.terms:
            raise Obstacle(f"{name} needs a constant step")
        low, high = step.bounds(forms.integers.range)
        least, most = self._step_limits()
        if self.step_type != INDEX and not least <= low <= high <= most:
            span = f"{least * self.unit} to {most * self.unit} bytes"
            raise Obstacle(f"its step may lie outside the {span} that {name} can go")
        # The operand of a stream's store is both its step and the number of lanes to store.
        lanes = self.op.get(self._step_name) if self.addressing.only_advances else None
        if lanes and forms.of(lanes) != step:
            raise Obstacle(f"{name} can only step over the lanes that it stores")
        return step

    def _step_limits(self) -> Range:
        if immediate := self.addressing.immediate:
            return Range(immediate[0], immediate[-1])
        limits = limits_of(self.step_type)
        return Range(0, limits.high) if self.is_unsigned else limits

    def can_point_at(self, offset: int | None) -> bool:
        """Whether whole elements reach that offset, which is None if it is not a constant."""
        size = element_bytes(self.base.type)
        return not self.unit % size or (offset is not None and not offset * self.unit % size)

    def pointer(self, builder: Builder, base: Value, offset: Value | None) -> Value:
        """The address that the plain form would access with these operands."""
        number, size = constant_of(offset), element_bytes(base.type)
        if offset is None or number == 0:
            return base
        if number is not None:
            number = number % (1 << scalar_type(offset).bits) if self.is_unsigned else number
            return builder.value("pto.addptr", base, builder.constant(number * self.unit // size))
        if offset.type != INDEX:
            cast = "arith.index_castui" if self.is_unsigned else "arith.index_cast"
            offset = builder.value(cast, offset, result=INDEX)
        if self.unit != size:
            offset = builder.value("arith.muli", offset, builder.constant(self.unit // size))
        return builder.value("pto.addptr", base, offset)

    def post_update(self, pointer: Value, step: Value) -> Value:
        """Access `pointer`, and give it moved on by `step`."""
        self.op.set_operands(self.addressing.base, pointer)
        self.op.set_operands(self._step_name, step)
        return self.op.add_result(pointer.type)

    def redirect(self, pointer: Value) -> None:
        """Access `pointer`, in the plain form."""
        self.op.set_operands(self.addressing.base, pointer)
        if self.offset:
            zero = Builder.before(self.op).constant(0, self.step_type)
            self.op.set_operands(self._step_name, zero)
