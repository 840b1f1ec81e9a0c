"""Conversions between element types.

An instruction converts between a wide lane and one of the 2 or 4 narrow lanes that lie in the
same place, which `part` names. Layouts that keep each lane in its place need nothing more.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from compiler.dialect.fields import vector_type, vmi_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import BF16, F32, MaskType, Scalar, VmiVectorType
from compiler.dialect.vmi.layouts import VmiType
from compiler.dialect.vmi.rules import BF16X2
from compiler.dialect.vpto.instructions import signless, unsigned
from compiler.dialect.vpto.vector.arithmetic import WHOLE_REGISTER
from compiler.dialect.vpto.vector.conversions import conversion_controls
from compiler.dialect.vpto.vector.rules import register_of, resized
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    Lanes,
    bits_of,
    contents,
    looked_up,
    own_contents,
    positions,
)
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, Results, SplitValue, as_read
from compiler.pipeline.vmi.lowering.moves import from_contiguous, in_layout, picked
from compiler.pipeline.vmi.one_to_n import Parts
from compiler.wording import one_of

_PARTS: dict[int, list[str | None]] = {1: [None], 2: ["EVEN", "ODD"], 4: ["P0", "P1", "P2", "P3"]}


def _in_hardware(element: Scalar) -> Scalar:
    return BF16 if element == BF16X2 else as_read(element)


def is_one_step(source: Scalar, result: Scalar) -> bool:
    if source.is_integer and result.is_integer:
        return True
    return conversion_controls(_in_hardware(source), _in_hardware(result)) is not None


def _in_place(wide: Lanes, narrow: VmiType) -> tuple[int, int] | None:
    """The narrow register, and the part of it, that has each of these lanes in its place."""
    places = positions(narrow, bits_of(narrow))
    width = len(contents(narrow, bits_of(narrow))[0])
    ratio = width // len(wide)
    shifts = {places[lane] - at * ratio for at, lane in enumerate(wide) if lane is not None}
    register, part = divmod(shifts.pop(), width)
    return (register, part) if not shifts and register >= 0 and part < ratio else None


def _widened(
    emit: PartEmitter,
    sources: Sequence[Value],
    type: VmiVectorType,
    widen: Callable[[Parts, str | None], Value],
) -> Parts:
    """`widen` gets one register of each source; all of them have the layout of the first."""
    narrow, made = vmi_type(sources[0]), []
    bits, ratio = bits_of(narrow), bits_of(type) // bits_of(narrow)

    def with_narrow_lanes(part: Value) -> Value:
        return emit.cast(part, MaskType(bits)) if isinstance(part.type, MaskType) else part

    inputs = [list(map(with_narrow_lanes, emit.parts(source))) for source in sources]
    for lanes in own_contents(type):
        if found := _in_place(lanes, narrow):
            made.append(widen([several[found[0]] for several in inputs], _PARTS[ratio][found[1]]))
        else:
            places = positions(narrow, bits)
            wanted: list[int | None] = [None] * (len(lanes) * ratio)
            wanted[::ratio] = looked_up(lanes, places)
            moved = [picked(emit, several, tuple(wanted)) for several in inputs]
            made.append(widen(moved, _PARTS[ratio][0]))
    return made


def _narrowed(
    emit: PartEmitter,
    source: SplitValue,
    type: VmiVectorType,
    narrow: Callable[[Value, str | None], Value],
) -> Parts:
    bits, ratio = bits_of(type), bits_of(source.type) // bits_of(type)
    found = [_in_place(lanes, type) for lanes in own_contents(source.type)]
    if None in found or len(set(found)) < len(found):
        registers = [narrow(register, _PARTS[ratio][0]) for register in source.registers]
        return low_parts(emit, source.type, registers, type)
    pieces = defaultdict(list)
    for register, (index, part) in zip(source.registers, filter(None, found), strict=True):
        pieces[index].append(narrow(register, _PARTS[ratio][part]))
    made = []
    for _, (merged, *others) in sorted(pieces.items()):
        for other in others:  # each is zero outside its own part
            merged = emit.like("pto.vor", merged, other, emit.all_on(bits))
        made.append(merged)
    return made


def low_parts(emit: PartEmitter, wide: VmiType, registers: Parts, type: VmiVectorType) -> Parts:
    """The narrow elements that start each of the wide lanes."""
    places = positions(wide, bits_of(type))
    registers = [emit.cast(register, type.element) for register in registers]
    return [picked(emit, registers, looked_up(lanes, places)) for lanes in own_contents(type)]


def _convert(emit: PartEmitter, op: Op) -> Results:
    source, type = emit.held(op["source"]), vector_type(op.result)
    have, want = _in_hardware(op.element("source")), _in_hardware(type.element)
    saturate = op.attr("saturate") or "NOSAT"
    if have.is_integer and want.is_integer:
        if want.bits > have.bits:  # the source says how to extend
            want = resized(have, want.bits)
        elif saturate == "NOSAT" or want.text == "si8":
            if saturate == "SAT":
                source = source._replace(registers=_clamped_to_byte(emit, source, have))
            if len(own_contents(type)) == len(source.registers):
                return [low_parts(emit, source.type, source.registers, type)]
            have, want, saturate = unsigned(have.bits), unsigned(want.bits), "NOSAT"
    controls = _controls(op, have, want, saturate)

    def convert(register: Value, part: str | None) -> Value:
        operands = emit.cast(register, have), emit.all_on(have.bits)
        return emit.value("pto.vcvt", *operands, result=register_of(want), part=part, **controls)

    if bits_of(type) < bits_of(source.type):
        return [_narrowed(emit, source, type, convert)]
    return [_widened(emit, op.operands, type, lambda inputs, part: convert(inputs[0], part))]


def _clamped_to_byte(emit: PartEmitter, source: SplitValue, element: Scalar) -> Parts:
    """No instruction saturates to a signed byte."""
    registers = [emit.cast(register, element) for register in source.registers]
    bounds = {"pto.vmins": 127} | ({"pto.vmaxs": -128} if element.is_signed else {})
    for name, bound in bounds.items():
        limit = emit.constant(bound, signless(element.bits))
        registers = [emit.everywhere(name, register, limit) for register in registers]
    return registers


def _controls(op: Op, have: Scalar, want: Scalar, saturate: str) -> dict[str, str]:
    accepted = conversion_controls(have, want)
    if accepted is None:
        raise op.error("element-type", f"the hardware does not convert {have} to {want}")
    controls = {"sat": saturate} if "sat" in accepted else {}
    if "rnd" in accepted:
        controls["rnd"] = op.attr("rounding") or accepted["rnd"][0]
        if controls["rnd"] not in accepted["rnd"]:
            message = f'`rounding` is "{controls["rnd"]}", but the hardware rounds {have} to {want}'
            modes = one_of(f'"{mode}"' for mode in accepted["rnd"])
            raise op.error("attribute-value", f"{message} by {modes}")
    return controls


def _exp_difference(emit: PartEmitter, op: Op) -> Results:
    def widen(inputs: Parts, part: str | None) -> Value:
        return emit.value(
            "pto.vexpdif", *inputs, part=part or WHOLE_REGISTER, result=register_of(F32)
        )

    return [_widened(emit, op.operands, vector_type(op.result), widen)]


def _reinterpret(emit: PartEmitter, op: Op) -> Results:
    source, type = op["source"], vector_type(op.result)
    if bits_of(vmi_type(source)) == bits_of(type):
        return [emit.parts(source)]
    registers = [emit.cast(part, type.element) for part in in_layout(emit, source, CONTIGUOUS)]
    return [from_contiguous(emit, registers, type)]


LOWERINGS = {"vcvt": _convert, "vexpdif": _exp_difference, "vinterpret_cast": _reinterpret}
