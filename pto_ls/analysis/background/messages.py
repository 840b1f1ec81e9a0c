"""Jobs and replies. Each is sent pickled, after its length."""

import pickle
from collections.abc import Callable, Hashable, Sequence
from typing import Literal, NamedTuple

from pto_ls.analysis.background.tasks import Work
from pto_ls.configuration import Layer

LENGTH_BYTES = 8


class Job(NamedTuple):
    number: int
    file: str
    purpose: Hashable  # a newer job for the same file and purpose replaces this one
    text: str
    layers: Sequence[Layer]
    task: Callable[[Work], object]


class Reply(NamedTuple):
    number: int
    state: Literal["working", "done", "replaced", "failed"]
    value: object = None


def frame(message: Job | Reply) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(LENGTH_BYTES) + data
