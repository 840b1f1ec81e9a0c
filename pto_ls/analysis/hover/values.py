"""Hover on a value or a type."""

from collections.abc import Iterator

from compiler.chip import REGISTER_BYTES
from compiler.dialect import types
from compiler.dialect.types import Type
from compiler.dialect.vmi.layouts import register_count
from compiler.frontend.tree import Definition
from compiler.wording import counted
from pto_ls.analysis.hover import tiles, views
from pto_ls.analysis.hover.words import MEMORIES, Row, element_in_words, range_in_words
from pto_ls.analysis.text.markdown import block, code, facts, sections
from pto_ls.analysis.text.numbers import Numbers, made_by
from pto_ls.analysis.views.insights import AssignedLayout, InsightIndex, logical_shape


def describe_value(value: Definition, insights: InsightIndex) -> str:
    type = value.fact.type
    return sections(
        block(f"{value.name or '%result'} : {type}"), describe_type(type, value, insights)
    )


def describe_type(type: Type, value: Definition | None, insights: InsightIndex) -> str:
    if isinstance(type, types.ViewType):
        return facts(views.rows(type, value))
    if isinstance(type, types.TileType | types.MultiTileType):
        return facts(tiles.rows(type, value, insights))
    return facts(_rows(type, value, insights))


def _rows(type: Type, value: Definition | None, insights: InsightIndex) -> Iterator[Row]:
    match type:
        case types.Scalar():
            yield from _scalar(value) if value else [("Type", element_in_words(type))]
        case types.PointerType():
            yield "Points to", f"{element_in_words(type)} in {MEMORIES[type.space]}"
            yield "Address", _address(value) if value else ""
        case types.RegisterType():
            yield (
                "Register",
                f"{type.lanes} lanes of {element_in_words(type)}; {REGISTER_BYTES} bytes",
            )
        case types.MaskType():
            lanes = REGISTER_BYTES * 8 // type.bits
            yield "Mask", f"one bit for each of {lanes} lanes of {type.bits} bits"
        case types.VmiVectorType():
            yield "Logical vector", f"{type.lanes} lanes of {element_in_words(type)}"
            yield from _vmi_layout(type, value, insights)
        case types.VmiMaskType():
            yield "Logical mask", f"{type.lanes} lanes" + f" of {type.bits} bits" * bool(type.bits)
            yield from _vmi_layout(type, value, insights)


def _scalar(value: Definition) -> Iterator[Row]:
    if constant := made_by(value, "arith.constant"):
        number = constant.op.attr("value")
        yield (
            "Value",
            f"{number} ({number:#x})" if isinstance(number, int) and number > 255 else str(number),
        )
    elif known := Numbers().of(value).range:
        yield "Value" if known.constant is not None else "Range", range_in_words(known)


def _address(pointer: Definition) -> str:
    cast = pointer.node if made_by(pointer, "pto.castptr") is pointer.node else None
    known = Numbers().operands(cast, "input")[0].range if cast else None
    return f"byte {range_in_words(known)}" if known else ""


def _vmi_layout(
    type: types.VmiVectorType | types.VmiMaskType, value: Definition | None, insights: InsightIndex
) -> Iterator[Row]:
    if type.layout:
        yield "Layout", f"{code(type.layout)}, in {counted(register_count(type), 'register')}"
    elif value:
        # What a statement becomes may define more values, and a number is no name to go by.
        found = [
            a for a in insights.about(value.node, AssignedLayout) if a.shape == logical_shape(type)
        ]
        named = [a for a in found if a.name == value.name[1:].replace("#", "_")]
        layouts = dict.fromkeys(
            f"{code(a.layout)}, in {counted(a.registers, 'register')}"
            for a in named or found
            if named or not a.name
        )
        yield "Assigned layout", "; or ".join(layouts)
