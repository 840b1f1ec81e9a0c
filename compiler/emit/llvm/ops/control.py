"""Control registers, synchronisation, barriers, and the core's place in the launch."""

from compiler.chip import Space
from compiler.dialect import enums
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS
from compiler.dialect.vpto.simt import SIMT_ENTRY
from compiler.emit.llvm.intrinsics import (
    Computed,
    bits_as,
    by_arch,
    coded,
    intrinsic,
    low,
    number,
    pto_ops,
    refused,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.values import I32, I64, Value, i64

_WORDS = {
    "ctrl": "CTRL",
    "mov_pad_val": "MOV.PAD.VAL",
    "pad_val_outtol1": "PAD.VAL.OUTTOL1",
    "loop_size_outtol1": "LOOP.SIZE.OUTTOL1",
    "loop1_stride_outtol1": "LOOP1.STRIDE.OUTTOL1",
    "loop2_stride_outtol1": "LOOP2.STRIDE.OUTTOL1",
    "mte2_nz_para": "MTE2.NZ.PARA",
    "quant_pre": "QUANT.PRE.v300",
    "relu_alpha": "RELU.ALPHA",
    "fix_clip_relu": "FIX.CLIP.RELU",
    "fpc": "FPC",
    "store_atomic_cfg": "ST.ATOMIC.CFG",
}
# The lowest bits of `first` and of `second`. Strides come as source and destination, and in both
# directions the register has the one in global memory in its low 40 bits.
_PAIRS = {
    "loop_size_outtoub": (21, 0),
    "loop_size_ubtoout": (21, 0),
    "loop1_stride_outtoub": (0, 40),
    "loop2_stride_outtoub": (0, 40),
    "loop1_stride_ubtoout": (40, 0),
    "loop2_stride_ubtoout": (40, 0),
    "loop3_para": (0, 40),
    "channel_para": (0, 40),
}
_CROSS_BLOCK, _INTRA_BLOCK = 0, 2  # who takes part in a signal between cores


def set_control_bit(at: Lowering, bit: int, value: int) -> None:
    old = at.call("GET.CTRL", [], [I64])
    at.call("SET.CTRL", at.call(f"SBITSET{value}", [*old, i64(bit)], [I64]))


def _pipe(attribute: str) -> Computed:
    return coded(attribute, enums.PIPE, I64)


_PIPES = _pipe("src_pipe"), _pipe("dst_pipe")


def _lock_pipe(at: Lowering) -> Value:
    named = at.op.attr("op_type")
    return i64(enums.PIPE.cases[PIPE_OF_OP_CLASS.get(named, named)])


def _signal_id(at: Lowering) -> Value:
    is_computed = at.op.has("event_id_dyn")
    return (bits_as(I64, "event_id_dyn") if is_computed else number("event_id"))(at)


def _signal(usual_mode: int) -> Lower:
    def mode(at: Lowering) -> Value:
        stated = at.op.attr("ffts_mode")
        return i64(usual_mode if stated is None else stated)

    message = word({0: i64(1), 4: low(2, mode), 8: low(4, _signal_id)})
    return intrinsic("SET.CROSS.CORE", _pipe("pipe"), message)


_AWAIT_SIGNAL = intrinsic(
    lambda at: f"WAIT.FLAG.DEV.PIPE.{'REG' if at.op.has('event_id_dyn') else 'IMM'}",
    _pipe("pipe"),
    _signal_id,
)


def _clean_cache(at: Lowering) -> None:
    arguments = [at.operand("ptr"), coded("cache", enums.DCCI_CACHE_LINE, I64)(at)]
    if at.op.has("dst"):
        arguments.append(coded("dst", enums.DCCI_DST, I64)(at))
    in_ub = at.op["ptr"].type.space is Space.VEC
    at.call(f"DCCI{'.DST' * at.op.has('dst')}{'.UB' * in_ub}", arguments)


def _launch_query(register: str) -> Lower:
    def lower(at: Lowering) -> Value:
        per_thread = any(outer.has(SIMT_ENTRY) for outer in at.op.ancestors())
        prefix, type = ("tpe.get", I32) if per_thread else ("GET", I64)
        return at.code.resize(at.call(f"{prefix}.{register}", [], [type])[0], at.result_type)

    return lower


_LOCKS = {"get": "GET", "rls": "RLS"}
_FLAGS = {"set": "SET", "wait": "WAIT"}
LOWERINGS = pto_ops(
    {
        **{
            f"set_{name}": intrinsic(f"SET.{register}", bits_as(I64, "value"))
            for name, register in _WORDS.items()
        },
        **{
            f"set_{name}": intrinsic(
                f"SET.{name.upper().replace('_', '.')}", word({first: "first", second: "second"})
            )
            for name, (first, second) in _PAIRS.items()
        },
        "get_ctrl": intrinsic("GET.CTRL"),
        "sbitset0": intrinsic("SBITSET0"),
        "sbitset1": intrinsic("SBITSET1"),
        "set_atomic_s8": intrinsic("SET.ATOMIC.S8"),
        "set_atomic_s32": intrinsic("SET.ATOMIC.S32"),
        **{
            f"{name}_flag": intrinsic(
                f"{stem}.FLAG.IMM", *_PIPES, coded("event_id", enums.EVENT, I64)
            )
            for name, stem in _FLAGS.items()
        },
        **{
            f"{name}_flag_dyn": intrinsic(f"{stem}.FLAG.REG", *_PIPES, bits_as(I64, "event_id"))
            for name, stem in _FLAGS.items()
        },
        **{
            f"{name}_buf": intrinsic(
                f"{stem}.BUFI.mode", _lock_pipe, number("buf_id"), number("mode")
            )
            for name, stem in _LOCKS.items()
        },
        **{
            f"{name}_buf_dyn": intrinsic(
                f"{stem}.BUF.mode", _lock_pipe, bits_as(I64, "buf_id"), number("mode")
            )
            for name, stem in _LOCKS.items()
        },
        "sync.set": _signal(_INTRA_BLOCK),
        "sync.wait": _AWAIT_SIGNAL,
        "set_cross_block": _signal(_CROSS_BLOCK),
        "wait_cross_block": _AWAIT_SIGNAL,
        "set_intra_block": by_arch(
            a3=_signal(_INTRA_BLOCK),
            a5=intrinsic("SET.INTRA.BLOCK.mode", _pipe("pipe"), _signal_id),
        ),
        "wait_intra_block": by_arch(
            a3=_AWAIT_SIGNAL, a5=intrinsic("WAIT.INTRA.BLOCK.mode", _pipe("pipe"), _signal_id)
        ),
        "barrier": intrinsic("BARRIER", _pipe("pipe")),
        "mem_bar": intrinsic(lambda at: f"mem.bar.{at.op.attr('kind').lower().replace('_', '.')}"),
        "dsb": intrinsic("DSB", coded("mem", enums.DSB_MEM, I64)),
        "dcci": _clean_cache,
        "cmo.cacheinvalid": refused("as it is; write `pto.dcci`"),
        "fence.barrier_all": refused("as it is; write `pto.dsb`"),
        "trap": intrinsic("TRAP"),
        "get_block_idx": _launch_query("BLOCK.IDX"),
        "get_block_num": _launch_query("BLOCK.NUM"),
        "get_subblock_idx": intrinsic("GET.SUBBLOCKID"),
        "get_subblock_num": intrinsic("GET.SUBBLOCKDIM"),
    }
)
