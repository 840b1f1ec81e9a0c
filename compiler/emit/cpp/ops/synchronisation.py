"""Flags, barriers and fences: between the pipes of a core, and between cores."""

from compiler.analysis.cores import stated_core
from compiler.chip import Pipe, Space
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import BARRIER_WORDS, PIPE_OF_OP_CLASS, TAIL_BARRIER, TAIL_HINT
from compiler.dialect.types import I32, TensorViewType
from compiler.emit.cpp.calls import calls, write_call
from compiler.emit.cpp.data_cache import INVALIDATE_ALL
from compiler.emit.cpp.spelling import attribute_text
from compiler.emit.cpp.tensors import Tensor
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.signals import signal_mode


def _barrier(w: Writer, op: Op) -> None:
    if op.has(TAIL_BARRIER) and op.inherited(TAIL_HINT) == "setwait_mte3_to_s_event0":
        w.line("set_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);")
        w.line("wait_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);")
    else:
        write_call(w, op, "pipe_barrier($pipe)")


def _dynamic_flag(function: str) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        pipes = f"{op.attr('src_pipe')}, {op.attr('dst_pipe')}"
        w.line(f"{function}({pipes}, (event_t){w[op['event_id']]});")

    return emit


def _buffer_lock(function: str) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        pipe = PIPE_OF_OP_CLASS.get(op.attr("op_type"), op.attr("op_type"))
        buffer = w[op["buf_id"]] if op.operands else op.attr("buf_id")
        w.line(f"{function}({pipe}, {buffer}, {op.attr('mode')});")

    return emit


def _event_id(w: Writer, op: Op) -> str:
    return f"(int32_t){w[op['event_id_dyn']]}" if op.operands else str(op.attr("event_id"))


def _require_base_address(w: Writer, op: Op) -> None:
    if w.arch.signals_need_base_address and not w.has_op("pto.set_ffts"):
        message = (
            f"on {w.arch.label} `{op.name}` signals through an address that `pto.set_ffts` gives, "
            "but this function has no `pto.set_ffts`"
        )
        raise op.error("misplaced-op", message)


def _signal_cores(w: Writer, op: Op) -> None:
    _require_base_address(w, op)
    message = f"getFFTSMsg({signal_mode(op)}, {_event_id(w, op)})"
    w.line(f"__builtin_cce_ffts_cross_core_sync({op.attr('pipe')}, {message});")


def _await_cores(w: Writer, op: Op) -> None:
    _require_base_address(w, op)
    w.line(f"__builtin_cce_wait_flag_dev({_event_id(w, op)});")


def _within_block(between_cores: Emit) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        if not w.arch.has_intra_block_flags:
            between_cores(w, op)
        else:
            function = f"__builtin_cce_{op.name.removeprefix('pto.')}"
            w.line(f"{function}({op.attr('pipe')}, {_event_id(w, op)});")

    return emit


def _set_base_address(w: Writer, op: Op) -> None:
    w.line(f"set_ffts_base_addr((uint64_t){w[op['ffts']]});")


def _all_cores(w: Writer, op: Op) -> None:
    if op.attr("mode") == "hard":
        write_call(w, op, "SYNCALL<$core_type>()")
        return
    workspace = w[op["gm_workspace"]]
    if op["gm_workspace"] not in w.tensors:
        counters = Tensor(TensorViewType((BARRIER_WORDS,), I32), workspace, [BARRIER_WORDS], [1])
        workspace = w.temporary("counters", "auto", counters.exact())
    cores = f"(int32_t){w[op['used_cores']] if op.has('used_cores') else 0}"
    participants = attribute_text(op.attributes["core_type"])
    w.line(f"SYNCALL<SyncAllMode::Soft, {participants}>({workspace}, {cores});")


def _fence(w: Writer, op: Op) -> None:
    if op.attr("scope") == "local_memory":
        raise op.unsupported("for local memory in C++")
    core = stated_core(op)
    for pipe in [Pipe.ALL] if core == "vector" else [Pipe.MTE2, Pipe.MTE3, Pipe.FIX]:
        w.line(f"pipe_barrier({pipe});")
    w.line("dsb(DSB_DDR);")


def _invalidate_cache(w: Writer, op: Op) -> None:
    if op.attr("space") not in (Space.GM, Space.ZERO):
        raise op.unsupported(f"for {op.attr('space')} in C++")
    if address := op.get("addr"):
        w.line(f"dcci((__gm__ void*){w.pointer(address)}, cache_line_t::SINGLE_CACHE_LINE);")
    else:
        w.line(INVALIDATE_ALL)


EMITTERS: dict[str, Emit] = {
    **calls(
        {
            "set_flag": "set_flag($src_pipe, $dst_pipe, $event_id)",
            "wait_flag": "wait_flag($src_pipe, $dst_pipe, $event_id)",
            "tsync": "TSYNC(events)",
        }
    ),
    "pto.barrier": _barrier,
    "pto.set_flag_dyn": _dynamic_flag("set_flag"),
    "pto.wait_flag_dyn": _dynamic_flag("wait_flag"),
    **dict.fromkeys(["pto.get_buf", "pto.get_buf_dyn"], _buffer_lock("get_buf")),
    **dict.fromkeys(["pto.rls_buf", "pto.rls_buf_dyn"], _buffer_lock("rls_buf")),
    **dict.fromkeys(["pto.sync.set", "pto.set_cross_block"], _signal_cores),
    **dict.fromkeys(["pto.sync.wait", "pto.wait_cross_block"], _await_cores),
    "pto.set_intra_block": _within_block(_signal_cores),
    "pto.wait_intra_block": _within_block(_await_cores),
    "pto.set_ffts": _set_base_address,
    "pto.syncall": _all_cores,
    "pto.fence.barrier_all": _fence,
    "pto.cmo.cacheinvalid": _invalidate_cache,
}
