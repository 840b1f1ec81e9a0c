"""Memory access, atomics and arithmetic on the scalars and packed pairs of one thread."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compiler.dialect.ir import Op
from compiler.dialect.types import Scalar, Type, element_of, scalar
from compiler.dialect.vpto.simt.conversions import rounding_letter
from compiler.simulator.handles.scalars import load_value, store_value
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.arithmetic import OPERATIONS, precisely
from compiler.simulator.numerics.conversions import TO_WHOLE, Rounding, convert, rounding_of
from compiler.simulator.numerics.data import Array
from compiler.simulator.numerics.elements import (
    HIF8,
    as_element,
    as_scalar,
    dtype_of,
    from_array,
    wrapper,
)
from compiler.simulator.ops.tile.pointers import load_indexed, store_indexed

# These differ from the tile level's only in the caches that they pass.
executes("pto.ld_dev", "pto.ldg")(load_indexed)
executes("pto.st_dev", "pto.stg")(store_indexed)


def _read_as(op: Op, type: Type) -> Scalar:
    """The element of one of the op's types, with the op's signedness."""
    element = element_of(type)
    if element.is_integer and op.attr("signedness") == "unsigned":
        return scalar(f"ui{element.bits}")
    return HIF8 if element.text == "!pto.hif8x2" else element


_UPDATES: dict[str, Callable[..., Array]] = {
    **{f"pto.atomic_{name}": OPERATIONS[name] for name in "add sub max min and or xor".split()},
    "pto.atomic_exch": lambda old, value: value,
    "pto.atomic_cas": lambda old, expected, value: (
        value if old.tobytes() == expected.tobytes() else old
    ),
}


@executes(*_UPDATES)
def _atomic(op: Op) -> Action:
    update, type = _UPDATES[op.name], op.result.type
    dtype = dtype_of(_read_as(op, type))

    def exchange(core: Core, ptr: Pointer, *operands: Any) -> Any:
        old = load_value(core, ptr, type)
        new = update(*(as_element(value, dtype) for value in (old, *operands[1:])))
        store_value(core, ptr, type, new)
        return old

    return exchange


_MATH = {
    **{
        f"pto.{name}": OPERATIONS[name] for name in "sqrt exp log pow sin cos fmax fmin fma".split()
    },
    "pto.ceil": precisely(TO_WHOLE[Rounding.CEIL]),
    "pto.floor": precisely(TO_WHOLE[Rounding.FLOOR]),
    "pto.rint": precisely(TO_WHOLE[Rounding.EVEN]),
    "pto.round": precisely(TO_WHOLE[Rounding.AWAY]),
}


@executes(*_MATH)
def _math(op: Op) -> Action:
    function, type = _MATH[op.name], op.result.type
    return lambda *operands: from_array(np.asarray(function(*operands)), type)


@action("pto.prmt")
def _permute_bytes(lhs: int, rhs: int, selector: int) -> int:
    pool = np.array([rhs, lhs], np.int32).view(np.uint8)
    return int(pool[selector >> np.arange(0, 16, 4) & 7].view(np.int32)[0])


@executes("pto.mulhi", "pto.mul_i32toi64")
def _multiply_long(op: Op) -> Action:
    factor, type = _read_as(op, op["lhs"].type), op.result.type
    shift = factor.bits if op.name == "pto.mulhi" else 0
    read = wrapper(factor)
    return lambda lhs, rhs: as_scalar((read(lhs) * read(rhs)) >> shift, type)


@executes("pto.convert")
def convert_by_instruction(op: Op) -> Action:
    given, wanted = op["src"].type, op["dst"].type
    source, target = _read_as(op, given), _read_as(op, wanted)
    rounding, saturate = rounding_of(rounding_letter(op).upper()), op.attr("saturation") == "sat"

    def run(src: Any) -> Any:
        values = as_element(src, dtype_of(given)).reshape(-1).view(dtype_of(source))
        converted = convert(values, source, target, rounding, saturate)
        return from_array(converted.view(dtype_of(wanted)), wanted)

    return run
