"""Flags, locks, barriers and cache control: between the pipes of a core, and between cores."""

from compiler.chip import Pipe, Space
from compiler.dialect import enums
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS
from compiler.dialect.types import I8, PointerType, space_of
from compiler.emit.llvm.intrinsics import (
    Computed,
    bits_as,
    by_isa,
    coded,
    intrinsic,
    low_bits,
    number,
    pto_ops,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.types import NoLoweringError, lowered
from compiler.emit.llvm.values import I64, Value, i64
from compiler.emit.signals import signal_mode


def _pipe(attribute: str = "pipe") -> Computed:
    return coded(attribute, enums.PIPE, I64)


def _flags(verb: str) -> dict[str, Lower]:
    stem, pipes = f"{verb.upper()}.FLAG", (_pipe("src_pipe"), _pipe("dst_pipe"))
    return {
        f"{verb}_flag": intrinsic(f"{stem}.IMM", *pipes, coded("event_id", enums.EVENT, I64)),
        f"{verb}_flag_dyn": intrinsic(f"{stem}.REG", *pipes, bits_as(I64, "event_id")),
    }


def _lock_pipe(at: Lowering) -> Value:
    named = at.op.attr("op_type")
    return i64(enums.PIPE.cases[PIPE_OF_OP_CLASS.get(named, named)])


def _locks(verb: str) -> dict[str, Lower]:
    stem, mode = verb.upper(), number("mode")
    return {
        f"{verb}_buf": intrinsic(f"{stem}.BUFI.mode", _lock_pipe, number("buf_id"), mode),
        f"{verb}_buf_dyn": intrinsic(f"{stem}.BUF.mode", _lock_pipe, bits_as(I64, "buf_id"), mode),
    }


def _signal_id(at: Lowering) -> Value:
    is_computed = at.op.has("event_id_dyn")
    return (bits_as(I64, "event_id_dyn") if is_computed else number("event_id"))(at)


def _await_name(at: Lowering) -> str:
    return f"WAIT.FLAG.DEV.PIPE.{'REG' if at.op.has('event_id_dyn') else 'IMM'}"


_MESSAGE = word({0: i64(1), 4: lambda at: i64(signal_mode(at.op) % 4), 8: low_bits(4, _signal_id)})
_SIGNAL = intrinsic("SET.CROSS.CORE", _pipe(), _MESSAGE)
_AWAIT_SIGNAL = intrinsic(_await_name, _pipe(), _signal_id)


def _clean_cache(at: Lowering) -> None:
    name, arguments = "DCCI", [at.operand("ptr"), coded("cache", enums.DCCI_CACHE_LINE, I64)(at)]
    if at.op.has("dst"):
        name += ".DST"
        arguments.append(coded("dst", enums.DCCI_DST, I64)(at))
    if space_of(at.op["ptr"].type) is Space.VEC:
        name += ".UB"
    at.call(name, arguments)


def _invalidate_cache(at: Lowering) -> None:
    has_line = at.op.has("addr")
    start = at.operand("addr") if has_line else Value(lowered(PointerType(I8)), "null")
    lines = enums.DCCI_CACHE_LINE.cases["SINGLE_CACHE_LINE" if has_line else "ENTIRE_DATA_CACHE"]
    at.call("DCCI", [start, i64(lines)])


def _fence(at: Lowering) -> None:
    if at.op.attr("scope") == "local_memory":
        raise NoLoweringError("for local memory; write `pto.dsb`")
    at.call("BARRIER", [i64(enums.PIPE.cases[Pipe.ALL])])
    at.call("DSB", [i64(enums.DSB_MEM.cases["DDR"])])


LOWERINGS = pto_ops(
    {
        **_flags("set"),
        **_flags("wait"),
        **_locks("get"),
        **_locks("rls"),
        **dict.fromkeys(["sync.set", "set_cross_block"], _SIGNAL),
        **dict.fromkeys(["sync.wait", "wait_cross_block"], _AWAIT_SIGNAL),
        "set_intra_block": by_isa(
            a2a3=_SIGNAL, a5=intrinsic("SET.INTRA.BLOCK.mode", _pipe(), _signal_id)
        ),
        "wait_intra_block": by_isa(
            a2a3=_AWAIT_SIGNAL, a5=intrinsic("WAIT.INTRA.BLOCK.mode", _pipe(), _signal_id)
        ),
        "barrier": intrinsic("BARRIER", _pipe()),
        "mem_bar": intrinsic(
            lambda at: f"mem.bar.{at.op.string('kind').lower().replace('_', '.')}"
        ),
        "dsb": intrinsic("DSB", coded("mem", enums.DSB_MEM, I64)),
        "dcci": _clean_cache,
        "cmo.cacheinvalid": _invalidate_cache,
        "fence.barrier_all": _fence,
    }
)
