"""How an op orders the pipes of its core, or its core and others. An op declares one as its `sync`.

The strings are the names of its attributes.
"""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Half:
    """One op of a pair: the first raises a flag or takes a lock, and the second undoes that."""

    is_first: bool


@dataclass(frozen=True)
class PipeFlag(Half):
    """Its event id is the attribute or the operand `event_id`."""

    source: str = "src_pipe"
    target: str = "dst_pipe"


@dataclass(frozen=True)
class BufferLock(Half):
    """Its id is the attribute or the operand `buf_id`."""

    pipe: str = "op_type"


@dataclass(frozen=True)
class Barrier:
    pipe: str | None = None  # with none, every pipe drains


class Peers(Enum):
    """The cores that a signal goes to and comes from. The first three are `ffts_mode` values."""

    ALL_OF_ITS_KIND = 0
    VECTOR_CORES = 1  # of its block
    OTHER_KIND = 2  # the cube core for a vector core, and both vector cores for the cube core
    BY_ID = 3  # as `OTHER_KIND`, but on some chips the event id selects one vector core


@dataclass(frozen=True)
class CoreFlag:
    """Its event id is the attribute `event_id`, or the operand `event_id_dyn`."""

    sets: bool
    peers: Peers | None = None  # with none, `ffts_mode` says


class Rendezvous:
    """Each core of the launch waits here until all have arrived."""


class Polls:
    """The op watches global memory for what another core or device writes there."""


class QueueUse(Enum):
    """What the op does with the slots of a queue between the cube core and the vector cores."""

    CLAIM = auto()
    PUSH = auto()
    POP = auto()
    FREE = auto()


Synchronisation = Half | Barrier | CoreFlag | Rendezvous | Polls | QueueUse
