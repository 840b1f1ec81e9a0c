"""Views of global memory, and arrays and structs of scalars on the stack."""

from collections.abc import Sequence
from typing import Any

from compiler.dialect.ir import Op
from compiler.dialect.types import EventIdArrayType, shape_of
from compiler.simulator.faults import Fault
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.elements import as_scalar, dtype_of

Fields = dict[tuple[int, ...], Any]  # the scalars that were set, by their indices or path


@executes("pto.make_tensor_view")
def _make_view(op: Op) -> Action:
    dtype, layout = dtype_of(op.result.type), op.attr("layout")
    return lambda ptr, shape, strides: View(ptr.start, dtype, (*shape,), (*strides,), layout)


action("pto.partition_view")(lambda source, offsets, sizes: source.window(offsets, sizes))


@executes("pto.get_tensor_view_dim", "pto.get_tensor_view_stride")
def _measure(op: Op) -> Action:
    def measure(tensor_view: View, dim_index: int) -> int:
        return tensor_view.measure("shape" if op.name.endswith("dim") else "strides", dim_index)

    return measure


@executes("pto.declare_global")
def _declare_global(op: Op) -> Action:
    return lambda core: View.declared(core, op.result.type)


@action("pto.declare_local_array", "pto.declare_eventid_array", "pto.declare_struct")
def _declare() -> Fields:
    return {}


def _key(op: Op, indices: Sequence[int]) -> tuple[int, ...]:
    if op.has("path"):
        return tuple(op.attr("path"))
    type = op["array"].type
    shape = (type.size,) if isinstance(type, EventIdArrayType) else shape_of(type)
    if not all(0 <= index < (extent or 0) for index, extent in zip(indices, shape, strict=True)):
        raise Fault("out-of-bounds", f"this touches element {list(indices)} of a {type}")
    return tuple(indices)


@executes("pto.local_array_get", "pto.eventid_array_get", "pto.struct_get")
def _get(op: Op) -> Action:
    def get(core: Core, *operands: Any) -> Any:
        fields, *indices = operands
        if (key := _key(op, indices)) not in fields:
            core.warn("unwritten-data", f"this reads element {list(key)}, which was never set")
        return as_scalar(fields.get(key, 0), op.result.type)

    return get


@executes("pto.local_array_set", "pto.eventid_array_set", "pto.struct_set")
def _set(op: Op) -> Action:
    def put(*operands: Any) -> None:
        fields, *indices, value = operands
        fields[_key(op, indices)] = value

    return put
