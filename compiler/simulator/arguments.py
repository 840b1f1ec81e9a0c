"""Checks the arguments of a launch against the kernel's signature, and turns them into values."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from compiler.chip import Space
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import PointerType, Scalar, ShapedType, space_of
from compiler.simulator.conversions import from_numbers
from compiler.simulator.data import BYTE
from compiler.simulator.elements import as_scalar, dtype_of, is_whole
from compiler.simulator.machine import Launch
from compiler.simulator.views import View
from compiler.wording import counted


class Unsuitable(Exception):
    """Says what an argument is, and what it must be."""


def parameter_name(parameter: Value, position: int) -> str:
    return f"%{parameter.name_hint or f'arg{position}'}"


def signature(function: Op) -> str:
    listed = (f"{parameter_name(p, i)}: {p.type}" for i, p in enumerate(function.body.args))
    return f"@{function.attr('sym_name')}({', '.join(listed)})"


def widest(parts: Sequence[Op]) -> Op:
    """The part of a kernel that takes all arguments; the others take the first of them."""
    return max(parts, key=lambda part: len(part.body.args))


def bind_arguments(parts: Sequence[Op], arguments: Sequence[Any], launch: Launch) -> list[Any]:
    function = widest(parts)
    parameters = function.body.args
    try:
        if launch.settings.blocks < 1:
            raise Unsuitable(f"a launch needs at least 1 block, not {launch.settings.blocks}")
        for part in parts:
            if any(a.type != b.type for a, b in zip(part.body.args, parameters, strict=False)):
                raise Unsuitable(f"{signature(part)} cannot share the arguments of its partner")
        if len(arguments) != len(parameters):
            wanted = counted(len(parameters), "argument")
            raise Unsuitable(f"the kernel takes {wanted}, but is given {len(arguments)}")
        return [
            _bind(parameter_name(parameter, position), parameter.type, argument, launch)
            for position, (parameter, argument) in enumerate(
                zip(parameters, arguments, strict=True)
            )
        ]
    except Unsuitable as problem:
        message = f"{problem}; the signature is {signature(function)}"
        raise function.error("invalid-launch", message) from None


def _bind(name: str, type: Any, argument: Any, launch: Launch) -> Any:
    if isinstance(type, Scalar):
        return _number(name, type, argument)
    is_global = space_of(type) is Space.GM or getattr(type, "memory", True) is None
    if not is_global:
        raise Unsuitable(f"{name} is {type}, but a launch passes only numbers and global memory")
    dtype = dtype_of(type)
    if not isinstance(argument, np.ndarray):
        raise Unsuitable(f"{name} needs an array, not {_describe(argument)}")
    # A signless integer may be given as either kind.
    is_same = argument.dtype in (dtype, BYTE) or (
        {argument.dtype.kind, dtype.kind} <= {"i", "u"} and argument.itemsize == dtype.itemsize
    )
    if not is_same:
        raise Unsuitable(f"{name} needs an array of {dtype} or of uint8, not of {argument.dtype}")
    if not argument.flags.c_contiguous:
        raise Unsuitable(f"{name} needs a contiguous array, which it can change in place")
    pointer = launch.add_buffer(name, argument.reshape(-1).view(BYTE))
    if isinstance(type, PointerType):
        return pointer
    assert isinstance(type, ShapedType)
    shape = argument.shape if type.count is None else tuple(dim or 0 for dim in type.shape)
    if type.count is None and (argument.ndim != type.rank or argument.itemsize != dtype.itemsize):
        raise Unsuitable(f"{name} takes its shape from the array, which needs {type.rank} axes")
    return View.dense(pointer, dtype, shape)


def _number(name: str, type: Scalar, argument: Any) -> Any:
    if not is_whole(type):
        if not isinstance(argument, Real | dtype_of(type).type):
            raise Unsuitable(f"{name} needs a number, not {_describe(argument)}")
        return from_numbers(np.array([float(argument)]), type)[0]
    if not isinstance(argument, Integral | np.bool_):
        raise Unsuitable(f"{name} needs an integer, not {_describe(argument)}")
    if not -(1 << type.bits - 1) <= int(argument) < 1 << type.bits:
        raise Unsuitable(f"{name} is given {argument}, which does not fit {type}")
    return as_scalar(argument, type)


def _describe(argument: Any) -> str:
    if isinstance(argument, np.ndarray):
        return "an array"
    return repr(argument) if isinstance(argument, Real) else f"a {type(argument).__name__}"
