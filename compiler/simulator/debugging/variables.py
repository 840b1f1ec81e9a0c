"""What a slot holds, as a line of text with parts that can be opened."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compiler.dialect.types import Scalar, Type, spell_shape
from compiler.simulator.debugging.elements import Elements, Standing, of_data, of_tile, of_view
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.interpreter import Function
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.data import Array, Data
from compiler.simulator.numerics.elements import dtype_of
from compiler.wording import counted

Number = int | float
_REMARKS = {
    Standing.UNWRITTEN: " (never written)",
    Standing.PADDING: " (padding)",
    Standing.OUTSIDE: " (out of bounds)",
}


class InspectionError(ValueError):
    """What was asked of a debugging session cannot be answered; the text says why."""


class Variable(NamedTuple):
    name: str
    text: str
    type: str = ""
    number: Number | None = None  # of a scalar, or of one element that was written
    elements: Elements | None = None
    members: Sequence["Variable"] = ()

    @property
    def length(self) -> int:
        """How many indices `item` takes."""
        return self.elements.shape[0] if self.elements else 0

    def item(self, index: int) -> "Variable":
        """A row of its elements, or one of them."""
        if not self.elements:
            raise InspectionError(f"{self.name} has no elements")
        if not 0 <= index < self.length:
            raise InspectionError(f"{self.name} has no index {index}: its extent is {self.length}")
        return holding(f"{self.name}[{index}]", self.elements.at(index))

    def array(self) -> Array:
        """A masked copy of its elements, in which only those that are valid and written show."""
        if not self.elements:
            raise InspectionError(f"{self.name} has no elements")
        return self.elements.array()


def holding(name: str, elements: Elements, *remarks: str, **members: object) -> Variable:
    if not elements.shape:
        cells = elements.cells()
        (text,) = cells.texts()
        # A float counts as the digits that are shown, so that a condition can name it.
        parse = float if cells.numbers.dtype.kind == "f" else int
        number = parse(text) if cells.is_known[0] else None
        return Variable(name, text + _REMARKS.get(cells.standings[0], ""), number=number)
    text = ", ".join([f"[{spell_shape(elements.shape)}]", *remarks, *elements.summary()])
    parts = [Variable(key, str(value)) for key, value in members.items()]
    return Variable(name, text.replace("], ", "] ", 1), elements=elements, members=parts)


def variable(name: str, content: object, type: Type | None = None) -> Variable:
    return _described(name, content, type)._replace(type=str(type or ""))


def _described(name: str, content: object, type: Type | None) -> Variable:
    stated = type if isinstance(type, Scalar) else getattr(type, "element", None)
    element = stated if isinstance(stated, Scalar) else None
    match content:
        case int():
            return Variable(name, str(int(content)), number=int(content))
        case Tile(place=None):
            return Variable(name, "has no address yet")
        case Tile():
            valid = spell_shape(content.valid)
            remarks = [f"valid {valid}"] if content.valid != content.type.shape else []
            return holding(name, of_tile(content), *remarks, start=content.start, valid=valid)
        case View() if element:
            elements = of_view(content, element)
            return holding(name, elements, start=content.start, strides=list(content.strides))
        case Pointer() if element:
            dtype = dtype_of(element)
            count = (content.memory.size - content.offset) // dtype.itemsize
            elements = of_view(View.dense(content, dtype, [count]), element)
            return Variable(name, str(content), elements=elements)
        case Pointer():
            return Variable(name, str(content))
        case Data(values=bits) if bits.dtype == bool:
            text = f"[{spell_shape(bits.shape)}] {np.count_nonzero(bits)} set"
            return Variable(name, text, elements=of_data(content, None))
        case Data():
            return holding(name, of_data(content, element))
        case np.ndarray() | np.generic():
            elements = of_data(Data(np.atleast_1d(content)), element)
            return holding(
                name, elements.at(0) if not content.ndim and elements.shape == (1,) else elements
            )
        case list():  # the slots of a multi-buffer
            slots = [variable(f"slot {number}", each) for number, each in enumerate(content)]
            return Variable(name, f"{len(slots)} slots", members=slots)
        case dict():  # a struct or a local array holds only the fields that were set
            fields = [variable(str(list(path)), content[path]) for path in sorted(content)]
            return Variable(name, f"{counted(len(fields), 'field')} set", members=fields)
        case Function():
            return Variable(name, f"@{content.op.attr('sym_name')}")
    return Variable(name, str(type))
