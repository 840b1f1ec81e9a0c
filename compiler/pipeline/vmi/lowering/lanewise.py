"""Arithmetic, comparison and selection: the same instruction for each register."""

from collections.abc import Callable

from compiler.dialect.fields import vector_type, vmi_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import (
    BF16,
    F16,
    F32,
    I16,
    MaskType,
    RegisterType,
    Scalar,
    VmiMaskType,
    element_of,
)
from compiler.dialect.vpto.instructions import signed, unsigned
from compiler.pipeline.vmi.lowering.emitter import (
    PartEmitter,
    Results,
    SplitValue,
    as_read,
    data_operands,
    width_of,
)
from compiler.pipeline.vmi.lowering.moves import converted
from compiler.pipeline.vmi.one_to_n import Parts
from compiler.wording import one_of

# From one register of each operand but the mask, and that of the mask: one of each result.
PerRegister = Callable[[PartEmitter, Op, list[Value], Value], Parts]
_MIND_THE_SIGN = ("vmax", "vmin", "vmaxs", "vmins", "vshr", "vshrs", "vcmp", "vcmps")


def _short_name(op: Op) -> str:
    return op.name.removeprefix("pto.vmi.")


def _per_register(lower: PerRegister) -> Callable[[PartEmitter, Op], Results]:
    def lower_all(emit: PartEmitter, op: Op) -> Results:
        mask = op.get("mask") or op.get("seed")
        parts, made = [emit.parts(operand) for operand in data_operands(op)], []
        for index in range(len(parts[0])):
            registers = [several[index % len(several)] for several in parts]  # a scalar is one part
            bits = width_of(registers[0])
            if _short_name(op) in _MIND_THE_SIGN:
                element = as_read(element_of(op.operands[0].type))
                registers = [_read_as(emit, register, element) for register in registers]
            active = emit.parts(mask)[index] if mask else emit.all_on(bits)
            made.append(lower(emit, op, registers, emit.cast(active, MaskType(bits))))
        return list(zip(*made, strict=True))

    return lower_all


def _read_as(emit: PartEmitter, operand: Value, element: Scalar) -> Value:
    return emit.cast(operand, element) if isinstance(operand.type, RegisterType) else operand


def _same_instruction(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    return [emit.like(f"pto.{_short_name(op)}", *registers, mask)]


def _divide(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    return [emit.like("pto.vdiv", *registers, mask, precisionType=op.attr("precisionType"))]


def _logic(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    unit = "p" if isinstance(op.result.type, VmiMaskType) else "v"
    return [emit.like(f"pto.{unit}{_short_name(op)[1:]}", *registers, mask)]


def _shift(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    value, count = registers
    return _same_instruction(emit, op, [value, emit.cast(count, signed(width_of(count)))], mask)


def _absolute(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    if op.element("source") != BF16:
        return _same_instruction(emit, op, registers, mask)
    # `vabs` does not exist for bf16, so its sign bit is cleared.
    return [emit.like("pto.vand", emit.cast(registers[0], I16), emit.filled(0x7FFF, I16), mask)]


def _check_float(op: Op, *accepted: Scalar) -> None:
    if (element := element_of(op.operands[0].type)) not in accepted and not element.is_integer:
        message = f"`{op.name}` is given {element}, but the hardware has it for {one_of(accepted)}"
        raise op.error("element-type", f"{message}; convert with `pto.vmi.vcvt`")


def _leaky_relu(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    _check_float(op, F16, F32)
    return _same_instruction(emit, op, registers, mask)


def _multiply_add(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    _check_float(op, F16, BF16, F32)
    element = op.element("acc")
    if op.has("alpha"):
        x, acc, alpha = registers
        registers = [acc, x, emit.splat(alpha, element)]
    total = emit.everywhere("pto.vmula", *registers)
    inactive = registers[0] if op.attr("pmode") == "merge" else emit.filled(0, element)
    return [emit.select(mask, total, inactive)]


def _add_with_carry(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    name = f"pto.{_short_name(op)}"
    return emit.results(name, *registers, mask, result=registers[0].type, carry=mask.type)


def _multiply_long(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    type = registers[0].type
    return emit.results("pto.vmull", *registers, mask, low=type, high=type)


def _select(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    return [emit.select(mask, *registers)]


def _compare_registers(emit: PartEmitter, op: Op, registers: list[Value], mask: Value) -> Parts:
    relation = op.attr("cmp") or op.attr("predicate")
    if op.has("predicate") and relation not in (known := op.spec.attributes["predicate"].choices):
        message = f'`predicate` is "{relation}", but the hardware compares by {one_of(known)}'
        raise op.error("attribute-value", message)
    if op.name == "pto.vmi.cmpi" and relation not in ("eq", "ne"):
        element = (signed if relation.startswith("s") else unsigned)(width_of(registers[0]))
        registers = [emit.cast(register, element) for register in registers]
    name = "pto.vcmps" if op.has("scalar") else "pto.vcmp"

    def holds(mode: str) -> Value:
        return emit.value(name, *registers, mask, result=mask.type, cmp_mode=mode)

    if relation == "one":  # `ne` would also hold for a NaN
        return [emit.like("pto.por", holds("lt"), holds("gt"), mask)]
    return [holds(relation[-2:])]


def _compare(emit: PartEmitter, op: Op) -> Results:
    (made,), vector = _per_register(_compare_registers)(emit, op), vector_type(op.operands[0])
    type = VmiMaskType(vector.lanes, vector.element.bits, vector.layout)
    return [converted(emit, SplitValue(type, made), vmi_type(op.result))]


LOWERINGS = {
    "vadd vsub vmul vmin vmax vneg vsqrt vexp vln vrelu vadds vmuls vmaxs vmins vshls vshrs": (
        _per_register(_same_instruction)
    ),
    "vdiv": _per_register(_divide),
    "vand vor vxor vnot": _per_register(_logic),
    "vshl vshr": _per_register(_shift),
    "vabs": _per_register(_absolute),
    "vlrelu vprelu": _per_register(_leaky_relu),
    "vmula vaxpy": _per_register(_multiply_add),
    "vaddc vaddcs vsubc vsubcs": _per_register(_add_with_carry),
    "vmull": _per_register(_multiply_long),
    "vsel": _per_register(_select),
    "vcmp vcmps cmpf cmpi": _compare,
}
