"""A2 and A3 (Ascend 910B and 910C), which a compiler need not tell apart."""

from compiler.chip import KIB, Arch, DataPath, Memory, Pipe, Space, Timing

# The bandwidths and the cube's steps are those of pto-isa's cost model. docs/profiler.md says
# which of the other figures were fitted, and to what.
_TIMING = Timing(
    hertz=1.85e9,
    blocks=24,
    links={
        (Space.GM, Space.VEC): DataPath(58.6, 30),
        (Space.GM, Space.MAT): DataPath(78.4, 30),
        (Space.VEC, Space.GM): DataPath(109.4, 30),
        (Space.MAT, Space.GM): DataPath(18.6, 30),
        (Space.ACC, Space.GM): DataPath(40.6, 30),
        (Space.ACC, Space.MAT): DataPath(74.3, 10),
        (Space.MAT, Space.LEFT): DataPath(256, 10),
        (Space.MAT, Space.RIGHT): DataPath(128, 10),
        (Space.MAT, Space.BIAS): DataPath(18.6, 10),
        (Space.MAT, Space.SCALING): DataPath(18.6, 10),
        (Space.VEC, Space.VEC): DataPath(256, 24),
    },
    other_link=DataPath(18.6, 30, is_guess=True),
    shared_bytes_per_cycle=1920,
    least_burst_bytes=64,
    cube_steps={1: 1, 2: 1, 4: 2},
    cube_latency=6,
    is_cube_guess=False,
    scalar_cycles=10,
    signal_cycles=100,
    partial_repeat_cycles=16,
    register_unit=None,
)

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
    has_buffer_locks=False,
    has_intra_block_flags=False,
    signals_need_base_address=True,
    queues_deliver_on_chip=False,
    unsplit_queues_reach_one_core=False,
    left_is_column_major=False,
    timing=_TIMING,
    llvm_processor="dav-c220",
    # ptoas too writes a blank after `AtomicForB8`.
    llvm_features="+ASAN,+ATOMIC,+AtomicForB64,+AtomicForB8 ,+FFTSBlk,+MOVX8,+MSTX,+MathOp,"
    "+SPR7bits",
)
