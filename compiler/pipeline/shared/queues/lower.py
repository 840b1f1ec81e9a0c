"""Turns the queue ops that name an `id` into ops on a `!pto.pipe` value."""

from typing import NamedTuple

from compiler.analysis.value_flow import tensor_of
from compiler.chip import Arch
from compiler.dialect.attributes import DenseArrayAttr, int_attr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, constant_of, functions, named
from compiler.dialect.tile.queues.epilogue import EPILOGUE
from compiler.dialect.tile.queues.links import (
    CUBE_SIDE,
    LOWERED_ID,
    SLOT_STRIDES,
    VECTOR_SIDE,
    Direction,
)
from compiler.dialect.tile.queues.setup import slot_count
from compiler.dialect.types import I32, I64, TensorViewType
from compiler.pipeline.manager import Compilation

_TRAFFIC = {
    f"pto.{verb}_{way}_{core}": f"pto.{verb}"
    for verb, way in (("talloc", "to"), ("tpush", "to"), ("tpop", "from"), ("tfree", "from"))
    for core in ("aic", "aiv")
}
_BUFFERS = {
    Direction.C2V: ["c2v_consumer_buf"],
    Direction.V2C: ["v2c_consumer_buf"],
    Direction.BOTH: ["c2v_consumer_buf", "v2c_consumer_buf"],
}


class _Queue(NamedTuple):
    handle: Op
    slot: Value | None  # the view that describes an entry in global memory


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        queues: dict[int, _Queue] = {}
        for op in function.nested(CUBE_SIDE, VECTOR_SIDE, *_TRAFFIC):
            if op.name in _TRAFFIC:
                _lower_traffic(op, _queue_before(op, queues))
            else:
                queues[op.attr("id")] = _Queue(
                    _lower_setup(op, compilation.arch), op.get("gm_slot_tensor")
                )
            op.remove()


def _lower_setup(op: Op, arch: Arch) -> Op:
    slots = slot_count(op.attr("dir_mask"), op.attr("slot_num"))
    local = [op.get(name) for name in _BUFFERS[op.attr("dir_mask")]]
    settings = {
        name: op.attributes.get(name) for name in ("dir_mask", "slot_size", "nosplit", EPILOGUE)
    }
    builder = Builder.before(op)
    if arch.queues_deliver_on_chip and not op.has("gm_slot_tensor"):
        handle = builder.op("pto.initialize_l2l_pipe", *local, slot_num=slots, **settings)
    elif memory := op.get("gm_slot_tensor") or op.get("gm_slot_buffer"):
        local_slots = (op.attr("local_slot_num") or slots) if local[0] else None
        handle = builder.op(
            "pto.initialize_l2g2l_pipe",
            memory,
            *local,
            slot_num=slots,
            local_slot_num=local_slots,
            **settings,
        )
    else:
        reason = f"on {arch.label} entries travel through global memory"
        raise op.error("invalid-queue", f"{reason}, so this needs `gm_slot_buffer`")
    handle.set_attr(LOWERED_ID, int_attr(op.attr("id"), I32))
    named(handle.result, f"queue{op.attr('id')}")
    return handle


def _queue_before(op: Op, queues: dict[int, _Queue]) -> _Queue:
    queue = queues.get(op.attr("id"))
    home = queue.handle.parent_region() if queue else None
    if not (queue and home and home.is_ancestor(op)):
        message = f"queue {op.attr('id')} must be set up before `{op.name}`, on every path to it"
        raise op.error("invalid-queue", message)
    return queue


def _lower_traffic(op: Op, queue: _Queue) -> None:
    builder = Builder.before(op)
    entry = _declare_entry(op, queue, builder) if op.results else op.get("tile") or op.get("entry")
    operands = entry, queue.handle.result, op.get("aiv_subblockid")
    builder.op(_TRAFFIC[op.name], *operands, split=op.attr("split"))


def _declare_entry(op: Op, queue: _Queue, builder: Builder) -> Value:
    if isinstance(op.result.type, TensorViewType):
        declaration = builder.op("pto.declare_global", entry=op.result.type)
        view = queue.slot and tensor_of(queue.slot)
        strides = [constant_of(stride) for stride in view.all("strides")] if view else []
        known = tuple(stride for stride in strides if stride is not None)
        if known and len(known) == len(strides):
            declaration.set_attr(SLOT_STRIDES, DenseArrayAttr(I64, known))
    else:
        declaration = builder.op("pto.declare_tile", tile=op.result.type)
        if op.has("valid_row"):
            builder.op("pto.set_validshape", declaration.result, op["valid_row"], op["valid_col"])
    op.result.replace_all_uses_with(declaration.result)
    return named(declaration.result, op.result.name_hint)
