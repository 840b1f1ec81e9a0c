"""A5 (Ascend 950)."""

from compiler.chip import KIB, Arch, DataPath, Memory, Pipe, RegisterUnit, Space, Timing

# Only the vector unit has published timings. The rest is guessed from A3.
_TIMING = Timing(
    hertz=1.65e9,
    blocks=32,
    links={
        (Space.GM, Space.VEC): DataPath(64, 30, is_guess=True),
        (Space.GM, Space.MAT): DataPath(96, 30, is_guess=True),
        (Space.VEC, Space.GM): DataPath(110, 30, is_guess=True),
        (Space.ACC, Space.GM): DataPath(64, 30, is_guess=True),
        (Space.MAT, Space.LEFT): DataPath(256, 10, is_guess=True),
        (Space.MAT, Space.RIGHT): DataPath(256, 10, is_guess=True),
    },
    other_link=DataPath(128, 20, is_guess=True),
    shared_bytes_per_cycle=3072,
    least_burst_bytes=64,
    cube_steps={1: 1, 2: 1, 4: 8},
    cube_latency=6,
    is_cube_guess=True,
    scalar_cycles=10,
    signal_cycles=20,
    partial_repeat_cycles=0,
    register_unit=RegisterUnit(
        scope_cycles=37, ports=2, dispatch_width=5, window=76, outer_trip_cycles=5, forwarding=4
    ),
)

A5 = Arch(
    name="a5",
    chips=("a5",),
    aliases=(),
    label="A5",
    devices=("Ascend950", "Ascend910_95"),
    isa="a5",
    memories={
        Space.VEC: Memory(248 * KIB, 32, reserved=8 * KIB),
        Space.MAT: Memory(512 * KIB, 32),
        Space.LEFT: Memory(64 * KIB, 512),
        Space.RIGHT: Memory(64 * KIB, 512),
        Space.ACC: Memory(256 * KIB, 512),
        Space.BIAS: Memory(64 * KIB, 32, installed=4 * KIB),
        Space.SCALING: Memory(248 * KIB, 32, installed=4 * KIB),
    },
    in_order_pipes=(Pipe.S, Pipe.V),
    event_ids=8,
    cross_core_flags=16,
    has_vector_registers=True,
    has_dma_loops=True,
    has_fp4=True,
    has_buffer_locks=True,
    has_intra_block_flags=True,
    signals_need_base_address=False,
    queues_deliver_on_chip=True,
    unsplit_queues_reach_one_core=True,
    left_is_column_major=True,
    timing=_TIMING,
    llvm_processor="dav-c310",
    llvm_features="+ATOMIC,+ArchV130,+AregRedefinable,+ArithmeticBf16,+AtomicForB8 ,+F8e4m3,"
    "+F8e5m2,+F8e8m0,+FFTSBlk,+Fp4e1m2x2,+Fp4e2m1x2,+LDExtRefine,+MOVX8,+SPR7bits,+SyncV",
)
