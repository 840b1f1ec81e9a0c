"""Hardware terms and attributes that no op declares, in words."""

from typing import NamedTuple

from compiler.chip import Space
from compiler.dialect.enums import ADDRESS_SPACE, KERNEL_KIND, Enum
from compiler.dialect.properties import FLAG, Property, choice, enum
from compiler.targets import CHIP_NAMES

MEMORIES = {
    Space.ZERO: "no particular memory",
    Space.GM: "global memory",
    Space.VEC: "UB, the vector core's buffer",
    Space.MAT: "L1, the cube core's buffer",
    Space.LEFT: "L0A, the matrix unit's left operand",
    Space.RIGHT: "L0B, the matrix unit's right operand",
    Space.ACC: "L0C, the accumulator",
    Space.BIAS: "the bias table",
    Space.SCALING: "the buffer of scale factors",
}
PIPES = {
    "PIPE_S": "the scalar unit",
    "PIPE_V": "the vector unit",
    "PIPE_M": "the matrix unit",
    "PIPE_MTE1": "moves from L1 to L0",
    "PIPE_MTE2": "loads from global memory",
    "PIPE_MTE3": "stores from UB",
    "PIPE_FIX": "moves out of the accumulator",
    "PIPE_ALL": "every pipe",
}
LAYOUTS = {
    "ND": "row after row",
    "DN": "column after column",
    "NZ": "boxes column after column, each row-major inside",
    "ZN": "boxes row after row, each column-major inside",
    "ZZ": "boxes row after row, each row-major inside",
    "NN": "boxes column after column, each column-major inside",
}


class ModuleAttribute(NamedTuple):
    """An attribute that a module or a function carries."""

    declared: Property
    doc: str


_ENTRY = ModuleAttribute(FLAG, "Marks a function that the host launches.")
MODULE_ATTRIBUTES = {
    "pto.target_arch": ModuleAttribute(
        choice(" ".join(CHIP_NAMES)), "The chip to compile for. A flag overrides it."
    ),
    "pto.backend": ModuleAttribute(
        choice("emitc vpto"), "The back end: C++, or VPTO and LLVM IR. A flag overrides it."
    ),
    "pto.kernel_kind": ModuleAttribute(enum(KERNEL_KIND), "The core that runs this code."),
    "pto.kernel": _ENTRY,
    "pto.entry": _ENTRY,
    "pto.simt_entry": ModuleAttribute(
        FLAG, "Marks a function that `pto.simt_launch` runs on many threads."
    ),
}


def meaning_of_case(of: Enum, case: str) -> str:
    """What a case of an enum means; empty for the many that speak for themselves."""
    if of is ADDRESS_SPACE:
        return MEMORIES[Space(case)]
    return PIPES.get(case) or LAYOUTS.get(case.upper(), "")
