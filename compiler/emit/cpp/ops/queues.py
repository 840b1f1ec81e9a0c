"""The queues between the cube core and the vector cores, as the library's `TPipe`."""

from compiler.chip import Arch
from compiler.dialect.attributes import AccPushEpilogue
from compiler.dialect.ir import Op, producer
from compiler.dialect.tile.queues.links import SCALED_ELEMENT, Direction
from compiler.emit.cpp.calls import call, write_call
from compiler.emit.cpp.spelling import camel, cpp_type
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.text import listed

_SPLITS = ("NO_SPLIT", "UP_DOWN", "LEFT_RIGHT", "UP_DOWN_ODD", "LEFT_RIGHT_ODD")
_DEFAULT_LOCAL_SLOTS = 2
_QUANT_MODES = {"no_convert": "NoQuant", "f32_f16": "F322F16", "f32_bf16": "F322BF16"}


def _queue_type(op: Op, arch: Arch) -> str:
    direction, through_gm = Direction(op.attr("dir_mask")), op.has("gm_addr")
    is_detour = through_gm and arch.queues_deliver_on_chip
    route = "_GM" if is_detour and direction is not Direction.BOTH else ""
    usual_local_slots = op.attr("slot_num") if through_gm else _DEFAULT_LOCAL_SLOTS
    parameters = [
        op.attr("flag_base"),
        f"Direction::DIR_{direction.name}{route}",
        op.attr("slot_size"),
        op.attr("slot_num"),
        op.attr("local_slot_num") or usual_local_slots,
        "true" if op.attr("nosplit") else "false",
    ]
    return f"TPipe<{listed(parameters)}>"


def _initialise(w: Writer, op: Op) -> None:
    slots = w.pointer(op["gm_addr"]) if op.has("gm_addr") else "(__gm__ void*)nullptr"
    own, peer = (w[op[name]] if op.has(name) else "0" for name in ("local_addr", "peer_local_addr"))
    buffers = ("0", own) if op.attr("dir_mask") == Direction.V2C else (own, peer)
    type = _queue_type(op, w.arch)
    w.construct(op.result, type, f"{type}({slots}, {listed(buffers)})")


def _split(op: Op) -> str:
    return f"TileSplitAxis::TILE_{_SPLITS[op.attr('split')]}"


def _quant_mode(quant: str) -> str:
    mode, _, source = quant.rpartition("_")
    return _QUANT_MODES.get(quant) or f"{'V' if source == 'vec' else ''}{mode.upper()}"


def _fixpipe(epilogue: AccPushEpilogue) -> str:
    parameters = [
        f"LayoutMode_t::{epilogue.layout.upper()}",
        f"QuantMode_t::{_quant_mode(epilogue.quant)}",
        f"ReluPreMode::{camel(epilogue.relu)}",
    ]
    return f"FixpipeParams<{listed(parameters)}>"


def _transfer(w: Writer, op: Op, instruction: str, how: str) -> None:
    queue, tile = op["pipe_handle"], op["tile"]
    arguments = [w[queue], w[tile], *(f"(int32_t){w[id]}" for id in op.all("aiv_subblockid"))]
    w.line(f"{instruction}<{w.type_of(queue)}, {w.type_of(tile)}, {how}>({listed(arguments)});")


def _push(w: Writer, op: Op) -> None:
    queue = producer(op["pipe_handle"])
    epilogue = queue.attr("acc_push_epilogue") if queue else None
    _transfer(w, op, "TPUSH", _fixpipe(epilogue) if epilogue else _split(op))


def _set_scale(w: Writer, op: Op) -> None:
    if op.has(SCALED_ELEMENT):  # else nothing is popped that it would scale
        write_call(w, op, f"SET_QUANT_SCALAR<{cpp_type(op.attr(SCALED_ELEMENT))}>(scale)")


def _allocate(w: Writer, op: Op) -> None:
    write_call(w, op, f"TALLOC<!pipe_handle, !entry, {_split(op)}>(pipe_handle, entry)")


def _free(w: Writer, op: Op) -> None:
    if op.get("entry") in w.tensors:
        write_call(w, op, f"TFREE<!pipe_handle, !entry, {_split(op)}>(pipe_handle, entry)")
    else:  # the library frees a tile's slot without being given the tile
        write_call(w, op, f"TFREE<!pipe_handle, {_split(op)}>(pipe_handle)")


EMITTERS: dict[str, Emit] = {
    "pto.initialize_l2l_pipe": _initialise,
    "pto.initialize_l2g2l_pipe": _initialise,
    "pto.set_quant_scalar": _set_scale,
    "pto.set_quant_vector": call("SET_QUANT_VECTOR(scaling_tile)"),
    "pto.tpush": _push,
    "pto.tpop": lambda w, op: _transfer(w, op, "TPOP", _split(op)),
    "pto.talloc": _allocate,
    "pto.tfree": _free,
}
