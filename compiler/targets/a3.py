"""A2 and A3 (Ascend 910B and 910C), which a compiler need not tell apart."""

from compiler.chip import KIB, Arch, Memory, Pipe, Space

A3 = Arch(
    name="a3",
    chips=("a2", "a3"),
    aliases=("a2a3",),
    label="A2/A3",
    devices=(),
    isa="a2a3",
    memories={
        Space.VEC: Memory(192 * KIB, 32),
        Space.MAT: Memory(512 * KIB, 32),
        Space.LEFT: Memory(64 * KIB, 512),
        Space.RIGHT: Memory(64 * KIB, 512),
        Space.ACC: Memory(128 * KIB, 512),
        Space.BIAS: Memory(64 * KIB, 32, installed=1 * KIB),
        Space.SCALING: Memory(192 * KIB, 32, installed=2 * KIB),
    },
    in_order_pipes=(Pipe.S,),
    event_ids=8,
    cross_core_flags=16,
    has_vector_registers=False,
    has_dma_loops=False,
    has_fp4=False,
    has_intra_block_flags=False,
    signals_need_base_address=True,
    queues_deliver_on_chip=False,
    unsplit_queues_reach_one_core=False,
    left_is_column_major=False,
    llvm_processor="dav-c220",
    # ptoas too writes a blank after `AtomicForB8`.
    llvm_features="+ASAN,+ATOMIC,+AtomicForB64,+AtomicForB8 ,+FFTSBlk,+MOVX8,+MSTX,+MathOp,"
    "+SPR7bits",
)
