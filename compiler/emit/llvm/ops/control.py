"""Control registers, and the core's place in the launch."""

from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.emit.llvm.intrinsics import bits_as, intrinsic, pto_ops, word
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


def set_control_bit(at: Lowering, bit: int, value: int) -> None:
    old = at.call("GET.CTRL", [], [I64])
    at.call("SET.CTRL", at.call(f"SBITSET{value}", [*old, i64(bit)], [I64]))


def _launch_query(register: str) -> Lower:
    def lower(at: Lowering) -> Value:
        per_thread = any(outer.has(SIMT_ENTRY) for outer in at.op.ancestors())
        prefix, type = ("tpe.get", I32) if per_thread else ("GET", I64)
        return at.code.resize(at.call(f"{prefix}.{register}", [], [type])[0], at.result_type)

    return lower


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
        "set_l3d_fmatrix": intrinsic("SET.FMATRIX"),
        "set_padding": intrinsic("SET.PADDING"),
        "set_l3d_rpt": intrinsic("SET.L3D.RPT"),
        "get_ctrl": intrinsic("GET.CTRL"),
        "sbitset0": intrinsic("SBITSET0"),
        "sbitset1": intrinsic("SBITSET1"),
        "set_atomic_s8": intrinsic("SET.ATOMIC.S8"),
        "set_atomic_s32": intrinsic("SET.ATOMIC.S32"),
        "trap": intrinsic("TRAP"),
        "get_block_idx": _launch_query("BLOCK.IDX"),
        "get_block_num": _launch_query("BLOCK.NUM"),
        "get_subblock_idx": intrinsic("GET.SUBBLOCKID"),
        "get_subblock_num": intrinsic("GET.SUBBLOCKDIM"),
    }
)
