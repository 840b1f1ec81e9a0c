"""Hover on a value or a type."""

from collections.abc import Iterator

from compiler.chip import REGISTER_BYTES
from compiler.dialect import types
from compiler.dialect.interfaces.views import Reinterprets
from compiler.dialect.site import CONSTANTS
from compiler.dialect.types import Type
from compiler.dialect.vmi.layouts import register_count
from compiler.frontend.tree import Definition
from compiler.wording import counted
from pto_ls.analysis.hover import tiles, views
from pto_ls.analysis.hover.words import Row, element_in_words, integer_in_words, range_in_words
from pto_ls.analysis.text.glossary import MEMORIES
from pto_ls.analysis.text.markdown import block, code, facts, sections
from pto_ls.analysis.text.numbers import Numbers, sound_node
from pto_ls.analysis.views.insights import AssignedLayout, InsightIndex, logical_shape


def describe_value(value: Definition, insights: InsightIndex, *more: Row) -> str:
    type = value.fact.type
    heading = block(f"{value.name or '%result'} : {type}")
    return sections(heading, facts([*_rows(type, value, insights), *more]))


def describe_type(type: Type) -> str:
    return sections(block(type.text), facts(_rows(type, None, InsightIndex())))


def _rows(type: Type, value: Definition | None, insights: InsightIndex) -> Iterator[Row]:
    match type:
        case types.ViewType():
            yield from views.rows(type, value)
        case types.TileType() | types.MultiTileType():
            yield from tiles.rows(type, value, insights)
        case types.Scalar():
            yield from _scalar(value) if value else [("Type", element_in_words(type))]
        case types.PointerType():
            yield "Points to", f"{element_in_words(type)} in {MEMORIES[type.space]}"
            yield "Address", _address(value) if value else ""
        case types.RegisterType():
            lanes_in_words = f"{type.lanes} lanes of {element_in_words(type)}"
            yield "Register", f"{lanes_in_words}; {REGISTER_BYTES} bytes"
        case types.MaskType():
            lanes = REGISTER_BYTES * 8 // type.bits
            yield "Mask", f"one bit for each of {lanes} lanes of {type.bits} bits"
        case types.VmiVectorType():
            yield "Logical vector", f"{type.lanes} lanes of {element_in_words(type)}"
            yield from _vmi_layout(type, value, insights)
        case types.VmiMaskType():
            width = f" of {type.bits} bits" if type.bits else ""
            yield "Logical mask", f"{type.lanes} lanes{width}"
            yield from _vmi_layout(type, value, insights)


def _scalar(value: Definition) -> Iterator[Row]:
    maker, known = sound_node(value), Numbers().of(value)
    if known.constant is None and maker and maker.name in CONSTANTS:  # a float
        yield "Value", str(maker.op.attr("value"))
    elif known.constant is None:
        yield "Range", range_in_words(known.range)
    elif value.fact.type == types.I1:
        yield "Value", "true" if known.constant else "false"
    else:
        yield "Value", integer_in_words(known.constant)


def _address(pointer: Definition) -> str:
    cast = sound_node(pointer)
    if cast is None or not isinstance(cast.view, Reinterprets):
        return ""
    known = range_in_words(Numbers().of(cast.operands[0]).range)
    return f"byte {known}" if known else ""


def _vmi_layout(
    type: types.VmiVectorType | types.VmiMaskType, value: Definition | None, insights: InsightIndex
) -> Iterator[Row]:
    if type.layout:
        yield "Layout", _in_registers(type.layout, register_count(type))
    elif value:
        # What a statement becomes may define more values. The IR keeps no name that is a number.
        assigned = insights.about(value.node, AssignedLayout)
        alike = [each for each in assigned if each.shape == logical_shape(type)]
        name = value.name[1:].replace("#", "_")
        own = [each for each in alike if each.name == name] or [a for a in alike if not a.name]
        layouts = dict.fromkeys(_in_registers(each.layout, each.registers) for each in own)
        yield "Assigned layout", "; or ".join(layouts)


def _in_registers(layout: object, registers: int) -> str:
    return f"{code(layout)}, in {counted(registers, 'register')}"
