"""Keeps attributes that no rule has checked out of the output.

MLIR lets any op carry any attribute. One that is named like an operand, or like an attribute of a
related op, would be taken for that, and its text would become code.
"""

from compiler.analysis.fp4_units import VIEW_COUNTS_PAIRS
from compiler.dialect import enums
from compiler.dialect.attributes import DenseArrayAttr, EnumAttr, IntAttr
from compiler.dialect.ir import Op
from compiler.dialect.tile.queues.links import SCALED_ELEMENT, SLOT_STRIDES
from compiler.dialect.tile.sync import TAIL_BARRIER, TAIL_HINT
from compiler.dialect.types import Attr, Scalar

# The undeclared attributes that an emitter reads, and the class that each must have.
_MARKS: dict[str, type[Attr]] = {
    SCALED_ELEMENT: Scalar,
    SLOT_STRIDES: DenseArrayAttr,
    TAIL_BARRIER: Attr,
    TAIL_HINT: Attr,
    VIEW_COUNTS_PAIRS: Attr,
    "has_pad": Attr,
    "isMSB": IntAttr,
}


def _is_mark(name: str, value: Attr) -> bool:
    if name == "layout":
        return isinstance(value, EnumAttr) and value.enum is enums.LAYOUT
    return name in _MARKS and isinstance(value, _MARKS[name])


def drop_stray_attributes(function: Op) -> None:
    for op in function.nested():
        for name in op.attributes.keys() - op.spec.attributes.keys():
            if not _is_mark(name, op.attributes[name]):
                del op.attributes[name]
