"""The words in which a chip is described, and the facts that all Ascend chips share.

What differs between chips is a field of `Arch`, which each file in `compiler/targets/` fills in.
What differs between their instruction sets stands beside the op that it is about, in a `ByIsa`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeVar

from compiler.rounding import round_up

T = TypeVar("T")
KIB = 1024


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

    size: int  # that tiles may fill
    alignment: int
    reserved: int = 0  # behind `size`: no tile is placed there, but an instruction can reach it
    installed: int | None = None  # where the pto-isa library knows of less than ptoas lets us fill

    def aligned(self, address: int) -> int:
        return round_up(address, self.alignment)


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


class DataPath(NamedTuple):
    """A path between two memories, as one core sees it."""

    bytes_per_cycle: float
    latency: int  # cycles, which the next transfer hides unless it must wait
    is_guess: bool = False


@dataclass(frozen=True, kw_only=True)
class RegisterUnit:
    """A vector unit that runs instructions on registers, out of order. Times are in cycles."""

    scope_cycles: int  # to enter and leave a vector scope
    ports: int  # of each of its parts
    dispatch_width: int  # instructions in one cycle, all of one trip of a loop
    window: int  # an instruction is dispatched once the one so far before it is done
    outer_trip_cycles: int  # lost on each trip of a loop that holds another
    forwarding: int  # a result can be used so long before its instruction is done


@dataclass(frozen=True, kw_only=True)
class Timing:
    """How fast a chip is, for the profiler. Times are in cycles."""

    hertz: float
    blocks: int  # that run at once, each with one cube core and two vector cores
    links: Mapping[tuple[Space, Space], DataPath]  # by source and target
    other_link: DataPath
    shared_bytes_per_cycle: float  # that global memory gives all cores together
    least_burst_bytes: int  # a shorter burst from or to global memory takes as long as this
    cube_steps: Mapping[int, float]  # for 16 x 16 results over 32 bytes of K, by an element's bytes
    cube_latency: int
    is_cube_guess: bool
    scalar_cycles: int  # for the scalar unit to read or write one element
    signal_cycles: int  # from one core to another
    partial_repeat_cycles: int  # once for an instruction that does not fill the repeats of a row
    register_unit: RegisterUnit | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Arch:
    """The description of one target. No field has a default, so none is inherited by accident.

    There is one object for each target, so it is hashed and compared by identity.
    """

    name: str  # which we write where we have to name it
    chips: tuple[str, ...]  # all that it describes, as `pto.target_arch` and `--pto-arch` name them
    aliases: tuple[str, ...]  # other names that we accept, but never write
    label: str  # in messages
    devices: tuple[str, ...]  # how a `pto.device-spec` that selects it starts
    isa: str  # its instruction set, named like its directory in the pto-isa library

    memories: Mapping[Space, Memory]
    in_order_pipes: tuple[Pipe, ...]  # these finish one op before the next, with no barrier
    event_ids: int  # for each ordered pair of pipes
    cross_core_flags: int

    has_vector_registers: bool  # else vector instructions work straight on UB
    has_dma_loops: bool  # else a copy is one run of blocks, and software loops over its bursts
    has_fp4: bool
    has_buffer_locks: bool  # `get_buf` and `rls_buf`
    has_intra_block_flags: bool  # the cube core has a set of flags for each of its vector cores
    signals_need_base_address: bool  # cores signal through the address that `pto.set_ffts` gives
    queues_deliver_on_chip: bool  # else entries pass through GM, and each pop loads its tile
    unsplit_queues_reach_one_core: bool  # the first vector core; else they reach both
    left_is_column_major: bool  # the order of the fractals in L0A

    timing: Timing

    llvm_processor: str
    llvm_features: str

    def __post_init__(self) -> None:
        if missing := [space for space in ON_CHIP_SPACES if space not in self.memories]:
            raise ValueError(f"{self!r} does not describe the memory `{missing[0]}`")
        if not 0 < self.event_ids <= MOST_EVENT_IDS:
            raise ValueError(f"{self!r} must have 1 to {MOST_EVENT_IDS} event ids")

    def __repr__(self) -> str:
        return f"<arch {self.name}>"


class MissingFactError(Exception):
    """Something differs by instruction set, and is not known for the one that is asked for."""

    def __init__(self, isa: str) -> None:
        self.isa = isa

    def about(self, subject: str) -> str:
        return f"pto-ls does not know how {subject} works in the instruction set `{self.isa}`"


class ByIsa(dict[str, T]):
    """One entry for each instruction set: `ByIsa(a2a3=..., a5=...)[arch.isa]`."""

    def __missing__(self, isa: str) -> T:
        raise MissingFactError(isa)


# Some routines of the pto-isa library for A2/A3 work here when they are given no scratch tile.
LIBRARY_SCRATCH = range(184 * KIB, 192 * KIB)
# An entry that a queue delivers on chip is used where it lies, until this pipe is done with it.
FREEING_PIPES = {Space.VEC: Pipe.V, Space.MAT: Pipe.MTE1}
STORING_PIPES = {CoreKind.CUBE: Pipe.FIX, CoreKind.VECTOR: Pipe.MTE3}  # that fill a queue's slot
MOST_EVENT_IDS = 8  # that the language can name
BUFFER_IDS = 32  # the locks of `pto.get_buf`
CACHE_LINE_BYTES = 64  # a scalar store to GM is written back with all of its line
BLOCK_BYTES = 32  # the unit of on-chip addressing and of DMA
RESERVED_ALIGNMENT = 256  # of the buffer that holds a queue's slots
VECTOR_REGISTERS = 32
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
