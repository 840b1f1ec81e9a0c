"""Facts about the Ascend chips: memories, pipes and synchronisation resources."""

from enum import StrEnum
from typing import NamedTuple

from compiler.rounding import round_up

KIB = 1024


class Arch(StrEnum):
    A3 = "a3"  # A2 and A3 have one instruction set
    A5 = "a5"

    @property
    def label(self) -> str:
        return "A5" if self is Arch.A5 else "A2/A3"


ARCH_NAMES = {"a2": Arch.A3, "a3": Arch.A3, "a2a3": Arch.A3, "a5": Arch.A5}
A5_DEVICES = ("Ascend950", "Ascend910_95")  # how a `pto.device-spec` for A5 starts


class Space(StrEnum):
    """A memory, by the name that tiles give it."""

    ZERO = "zero"
    GM = "gm"
    MAT = "mat"
    LEFT = "left"
    RIGHT = "right"
    ACC = "acc"
    VEC = "vec"
    BIAS = "bias"
    SCALING = "scaling"

    @property
    def hardware_name(self) -> str:
        """The name that pointers give it."""
        return _HARDWARE_NAMES.get(self, self.value)


_HARDWARE_NAMES = {
    Space.MAT: "l1",
    Space.LEFT: "l0a",
    Space.RIGHT: "l0b",
    Space.ACC: "l0c",
    Space.VEC: "ub",
    Space.BIAS: "bt",
    Space.SCALING: "fb",
}
ON_CHIP_SPACES = tuple(_HARDWARE_NAMES)


class Memory(NamedTuple):
    """Capacity and address alignment, in bytes."""

    size: int
    alignment: int

    def aligned(self, address: int) -> int:
        return round_up(address, self.alignment)


_SHARED_MEMORIES = {
    Space.MAT: Memory(512 * KIB, 32),
    Space.LEFT: Memory(64 * KIB, 512),
    Space.RIGHT: Memory(64 * KIB, 512),
    Space.BIAS: Memory(64 * KIB, 32),
}
MEMORIES = {
    Arch.A3: _SHARED_MEMORIES
    | {
        Space.VEC: Memory(192 * KIB, 32),
        Space.ACC: Memory(128 * KIB, 512),
        Space.SCALING: Memory(192 * KIB, 32),
    },
    Arch.A5: _SHARED_MEMORIES
    | {
        Space.VEC: Memory(248 * KIB, 32),
        Space.ACC: Memory(256 * KIB, 512),
        Space.SCALING: Memory(248 * KIB, 32),
    },
}
# The end of UB, where no tile is placed, but which an instruction can reach.
RESERVED_UB_BYTES = {Arch.A3: 0, Arch.A5: 8 * KIB}
# On A2/A3, some routines of the pto-isa library work here when they are given no scratch tile.
LIBRARY_SCRATCH = range(184 * KIB, 192 * KIB)
# ptoas lets tiles fill the sizes above, but the pto-isa library says that these have only so much.
INSTALLED_BYTES = {
    Arch.A3: {Space.BIAS: 1 * KIB, Space.SCALING: 2 * KIB},
    Arch.A5: {Space.BIAS: 4 * KIB, Space.SCALING: 4 * KIB},
}


class Pipe(StrEnum):
    """An execution unit. Each runs its own queue, in order, and unordered against the others."""

    S = "PIPE_S"
    V = "PIPE_V"
    M = "PIPE_M"
    MTE1 = "PIPE_MTE1"
    MTE2 = "PIPE_MTE2"
    MTE3 = "PIPE_MTE3"
    FIX = "PIPE_FIX"
    ALL = "PIPE_ALL"


class CoreKind(StrEnum):
    CUBE = "cube"
    VECTOR = "vector"


class Flag(NamedTuple):
    """One of the signals from one pipe to another."""

    source: Pipe
    target: Pipe
    event: int

    def __str__(self) -> str:
        return f"flag {self.event} from {self.source} to {self.target}"


# These finish one op before they start the next. The others need a barrier for that.
IN_ORDER_PIPES = {Arch.A3: (Pipe.S,), Arch.A5: (Pipe.S, Pipe.V)}
# On A5 a popped entry is used where it lies, and its slot is handed back once this pipe is done.
FREEING_PIPES = {Space.VEC: Pipe.V, Space.MAT: Pipe.MTE1}
EVENT_IDS = 8  # for each ordered pair of pipes
BUFFER_IDS = 32  # the locks of `pto.get_buf`
CROSS_CORE_FLAGS = 16
BLOCK_BYTES = 32  # the unit of on-chip addressing and of DMA
RESERVED_ALIGNMENT = 256  # of the buffer that holds a queue's slots
REGISTER_BYTES = 256
REGISTER_BLOCKS = REGISTER_BYTES // BLOCK_BYTES
MOST_REPEATS = 255  # of one vector instruction that works in memory
SORTED_RUN = 32  # the elements that one repeat of the sort instruction sorts
FIXPIPE_PARAMETER_BYTES = 64  # the unit of copies into the fixpipe's buffer
WARP_LANES = 32
MOST_THREADS = 2048  # SIMT threads on one core
FRACTAL_ROWS = 16
MX_GROUP = 32  # elements that share one scale in the microscaling formats
FRACTAL_BYTES = (32, 512, 1024)  # scale factors, matrix operands, accumulators
MULTI_BUFFER_SLOTS = range(2, 17)
