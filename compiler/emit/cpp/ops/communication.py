"""Transfers and signals between devices, and asynchronous prefetch."""

from compiler.dialect.fields import shaped_type
from compiler.dialect.ir import Op
from compiler.emit.cpp.calls import calls, value_of
from compiler.emit.cpp.spelling import attribute_text, cpp_type
from compiler.emit.cpp.tensors import portable_type
from compiler.emit.cpp.variables import passed
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.text import listed

_ENGINE = "pto::comm::DmaEngine::SDMA"
_SESSION_DEFAULTS = {
    "sync_id": 0,
    "block_bytes": 32 * 1024,
    "comm_block_offset": 0,
    "queue_num": 1,
    "channel_group_idx": 2**32 - 1,  # the library picks the group
}


def _collective(w: Writer, op: Op) -> None:
    views = op.all("group")
    type, members = w.type_of(views[0]), [w[view] for view in views]
    if any(w.type_of(view) != type for view in views):
        layout = w.tensors[views[0]].layout
        type, members = (
            portable_type(shaped_type(views[0]), layout),
            [passed(w, v, layout) for v in views],
        )
    array = w.names.fresh("members")
    w.line(f"{type} {array}[] = {{{listed(members)}}};")
    create = f"pto::comm::ParallelGroup<{type}>::Create({array}, {len(views)}, {op.attr('root')})"
    arguments = [w.temporary("group", "auto", create)]
    arguments += [w[operand] for operand in op.operands[: -len(views)]]
    if op.has("reduceOp"):
        arguments.append(attribute_text(op.attributes["reduceOp"]))
    w.line(f"pto::comm::{op.name.removeprefix('pto.comm.').upper()}({listed(arguments)});")


def _workspace(w: Writer, op: Op) -> str:
    return f"(__gm__ uint8_t*){w.pointer(op['workspace'])}"


def _build_session(w: Writer, op: Op) -> None:
    sync_id, block_bytes, offset, queues, group = (
        op.attr(name) if op.has(name) else default for name, default in _SESSION_DEFAULTS.items()
    )
    session = w.name(op.result)
    w.line(f"{cpp_type(op.result.type)} {session};")
    config = f"pto::comm::sdma::SdmaBaseConfig{{{block_bytes}ULL, {offset}ULL, {queues}u}}"
    arguments = [w[op["scratch"]], _workspace(w, op), session, f"{sync_id}u", config, f"{group}u"]
    w.line(f"pto::comm::BuildAsyncSession<{_ENGINE}>({listed(arguments)});")


def _ask_event(method: str) -> Emit:
    return lambda w, op: w.define(op.result, f"{w[op['event']]}.{method}({w[op['session']]})")


def _make_prefetch_context(w: Writer, op: Op) -> None:
    type = cpp_type(op.result.type)
    w.construct(op.result, type, f"{type}({_workspace(w, op)})")


def _prefetch_session(w: Writer, op: Op) -> None:
    # Not a copy: the library builds the session during the first prefetch.
    w.line(f"auto& {w.name(op.result)} = {w[op['ctx']]}.session;")


EMITTERS: dict[str, Emit] = {
    **calls(
        {
            "comm.tput": "pto::comm::TPUT<$atomicType>?(dst, src, ping, pong)",
            "comm.tget": "pto::comm::TGET(dst, src, ping, pong)",
            "comm.tnotify": "pto::comm::TNOTIFY(signal, value, $notifyOp)",
            "comm.twait": "pto::comm::TWAIT(signal, cmp_value, $cmp)",
        }
    ),
    "pto.comm.ttest": value_of("pto::comm::TTEST(signal, cmp_value, $cmp)"),
    **{
        f"pto.comm.{name}": _collective for name in ("tbroadcast", "tscatter", "tgather", "treduce")
    },
    "pto.comm.build_async_session": _build_session,
    "pto.comm.tput_async": value_of(f"pto::comm::TPUT_ASYNC<{_ENGINE}>(dst, src, session)"),
    "pto.comm.tget_async": value_of(f"pto::comm::TGET_ASYNC<{_ENGINE}>(dst, src, session)"),
    "pto.comm.wait_async_event": _ask_event("Wait"),
    "pto.comm.test_async_event": _ask_event("Test"),
    "pto.make_prefetch_async_context": _make_prefetch_context,
    "pto.get_prefetch_async_session": _prefetch_session,
    "pto.tprefetch_async": value_of("TPREFETCH_ASYNC(src, ctx)"),
}
