"""Checks the arguments of a launch against the kernel's signature, and turns them into values."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real

import numpy as np

from compiler.diagnostics import CompileError
from compiler.dialect.attributes import StridedLayout
from compiler.dialect.ir import Op, Value
from compiler.dialect.tile.runtime import QUERIES_BY_PARAMETER, LaunchQuery
from compiler.dialect.types import MemRefType, Scalar, ShapedType, Type, element_of, is_passable
from compiler.simulator.array_files import needs_rounding, rounded
from compiler.simulator.faults import Fault, Unsuitable
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core, Launch
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.conversions import from_numbers
from compiler.simulator.numerics.data import BYTE, Array
from compiler.simulator.numerics.elements import dtype_of, is_whole, wrapper
from compiler.simulator.tensors import Tensor, differ_only_in_sign
from compiler.wording import counted

# PyPTO's runtime fills in these parameters, and so does a launch that leaves them out.
_ANSWERS: dict[LaunchQuery, Callable[[Core], int]] = {
    LaunchQuery.BLOCK_INDEX: lambda core: core.block.index,
    LaunchQuery.BLOCK_COUNT: lambda core: core.launch.settings.blocks,
    LaunchQuery.SUBBLOCK_INDEX: lambda core: core.subblock,
}
_AUTOMATIC = {name: _ANSWERS[query] for name, query in QUERIES_BY_PARAMETER.items()}


Number = int | float | np.generic
Argument = Number | Array | Tensor
Bound = Number | Pointer | View  # what a parameter holds in a running core


def parameter_name(parameter: Value, position: int) -> str:
    """One without a name goes by its position, which no name can be."""
    return f"%{parameter.name_hint or position}"


def signature(function: Op) -> str:
    listed = (f"{parameter_name(p, i)}: {p.type}" for i, p in enumerate(function.body.args))
    return f"@{function.string('sym_name')}({', '.join(listed)})"


def given_parameters(parts: Sequence[Op], count: int) -> list[Value]:
    """The parameters that `count` arguments are for. Each part of a kernel takes the first ones."""
    every: list[Value] = max((list(part.body.args) for part in parts), key=len)
    chosen = max((_without_automatic(part) for part in parts), key=len)
    return every if count == len(every) else chosen


def _without_automatic(function: Op) -> list[Value]:
    return [parameter for parameter in function.body.args if parameter.name_hint not in _AUTOMATIC]


def launch_error(parts: Sequence[Op], problem: object) -> CompileError:
    function = max(parts, key=lambda part: len(part.body.args))
    return function.error("invalid-launch", f"{problem}; the signature is {signature(function)}")


def check_count(parts: Sequence[Op], count: int) -> None:
    if count != (wanted := len(given_parameters(parts, count))):
        problem = f"the kernel takes {counted(wanted, 'argument')}, but is given {count}"
        raise launch_error(parts, problem)


def bind_arguments(
    parts: Sequence[Op], arguments: Sequence[Argument], launch: Launch
) -> Callable[[Core], list[Bound]]:
    """The function that gives the values for a core's parameters."""
    check_count(parts, len(arguments))
    parameters = given_parameters(parts, len(arguments))
    is_explicit = any(parameter.name_hint in _AUTOMATIC for parameter in parameters)
    try:
        for part in parts:
            own = part.body.args if is_explicit else _without_automatic(part)
            if any(a.type != b.type for a, b in zip(own, parameters, strict=False)):
                raise Unsuitable(f"{signature(part)} cannot share the arguments of its partner")
        values = [
            _bind(parameter_name(parameter, at), parameter.type, arguments[at], launch)
            for at, parameter in enumerate(parameters)
        ]
    except (Unsuitable, Fault) as problem:
        raise launch_error(parts, problem) from None

    def values_for(core: Core) -> list[Bound]:
        given, automatic = iter(values), {} if is_explicit else _AUTOMATIC
        names = (parameter.name_hint or "" for parameter in core.op.body.args)
        return [automatic[name](core) if name in automatic else next(given) for name in names]

    return values_for


def check_passable(name: str, type: Type) -> None:
    if not is_passable(type):
        raise Unsuitable(f"{name} is {type}, but a launch passes only numbers and global memory")


def _bind(name: str, type: Type, argument: Argument, launch: Launch) -> Bound:
    check_passable(name, type)
    if isinstance(type, Scalar):
        return scalar_argument(name, type, argument)
    array = _check_array(
        name, type, argument.unfilled if isinstance(argument, Tensor) else argument
    )
    pointer = launch.add_buffer(name, np.asarray(array).reshape(-1).view(BYTE))
    pointer.memory.backing = argument if isinstance(argument, Tensor) else None
    return _view(name, type, pointer, array) if isinstance(type, ShapedType) else pointer


def tensor_argument(name: str, type: Type, argument: object) -> Tensor:
    """An array of f32 may stand for one of the floats that NumPy has no type for."""
    if isinstance(argument, Tensor):
        _check_array(name, type, argument.unfilled)
        return argument
    element = element_of(type)
    is_missing = element.bits <= 16 and element.text != "f16"
    if isinstance(argument, np.ndarray) and is_missing and needs_rounding(argument, element):
        tensor = Tensor.loaded(rounded(np.ascontiguousarray(argument), element).copy, element)
        tensor.stands_for, tensor.held.flags.writeable = argument, argument.flags.writeable
        return tensor
    return Tensor.sharing(_check_array(name, type, argument), element)


def _check_array(name: str, type: Type, argument: object) -> Array:
    if not isinstance(argument, np.ndarray):
        raise Unsuitable(f"{name} needs an array, not {_describe(argument)}")
    given, wanted = argument.dtype, dtype_of(type)
    if given not in (wanted, BYTE) and not differ_only_in_sign(given, wanted):
        raise Unsuitable(f"{name} needs an array of {wanted} or of uint8, not of {given}")
    if not argument.flags.c_contiguous:
        raise Unsuitable(f"{name} needs a contiguous array, which it can change in place")
    return argument


def _view(name: str, type: ShapedType, start: Pointer, array: Array) -> View:
    """What the type leaves open is as in the array."""
    dtype = dtype_of(type)
    shape = [extent for extent in type.shape if extent is not None]
    if len(shape) < type.rank:
        if array.ndim != type.rank or array.itemsize != dtype.itemsize:
            wanted = f"{type.rank}-dimensional, and of {dtype}"
            raise Unsuitable(f"{name} takes its shape from the array, which must be {wanted}")
        if any(
            want not in (None, have) for want, have in zip(type.shape, array.shape, strict=True)
        ):
            raise Unsuitable(f"{name} is given an array of shape {list(array.shape)}")
        shape = list(array.shape)
    view = View.dense(start, dtype, shape)
    if isinstance(type, MemRefType) and type.layout:
        if not isinstance(layout := type.layout, StridedLayout):
            raise Unsuitable(f"{name} has a layout that is not given by strides")
        pairs = zip(layout.strides, view.strides, strict=True)
        view.strides = tuple(dense if stated is None else stated for stated, dense in pairs)
        view.origin, view.start = start, start.moved((layout.offset or 0) * dtype.itemsize)
    return view


def scalar_argument(name: str, type: Scalar, argument: object) -> Number:
    if not is_whole(type):
        if not isinstance(argument, Real | dtype_of(type).type):
            raise Unsuitable(f"{name} needs a number, not {_describe(argument)}")
        number: Number = from_numbers(np.array([argument], np.float64), type)[0]
        return number
    if not isinstance(argument, Integral | np.bool_):
        raise Unsuitable(f"{name} needs an integer, not {_describe(argument)}")
    if not -(1 << type.bits - 1) <= int(argument) < 1 << type.bits:
        raise Unsuitable(f"{name} is given {argument}, which does not fit {type}")
    return wrapper(type)(int(argument))


def _describe(argument: object) -> str:
    if isinstance(argument, np.ndarray | Tensor):
        return "an array"
    return repr(argument) if isinstance(argument, Real) else f"a {type(argument).__name__}"
