"""A run as a graph: each executed statement, fingerprints of its data, and whose data it read."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from types import EllipsisType
from weakref import WeakKeyDictionary, ref

import numpy as np

from compiler.diagnostics import CompileError
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op
from compiler.simulator.comparison.versions import Run, fresh
from compiler.simulator.launch import run_kernel
from compiler.simulator.machine.memory import Access, Memory
from compiler.simulator.machine.pages import sparse_zeros
from compiler.simulator.numerics.data import BYTE, Array, Data
from compiler.simulator.numerics.elements import dtype_of
from compiler.simulator.provenance.dependence import is_data
from compiler.simulator.provenance.record import Element, Execution, Port, Recorder
from compiler.simulator.tensors import Tensor

_MOST_BYTES = 1 << 29  # of recorded data; fingerprints are kept for all


@dataclass(eq=False, slots=True)
class Node:
    """One execution of a statement. No name, address or shape goes into its fingerprints."""

    op: Op
    serial: int
    execution: "ref[Execution]"
    parents: list["Node"]
    inputs: tuple[int, ...]  # a load has its buffer here, so that loads of other parts are alike
    output: int | None
    size: int  # of the output, in bytes
    is_uniform: bool  # all elements of the output are equal, which happens by chance
    is_from_buffer: bool  # an argument's data went into it, and not only constants

    @property
    def transfer(self) -> tuple[tuple[int, ...], int | None]:
        return self.inputs, self.output


class Dataflow(Recorder):
    def __init__(self, run: Run) -> None:
        """Repeats a run."""
        super().__init__(_MOST_BYTES)
        self.has_instructions = run.version.has_instructions
        self.nodes: list[Node] = []
        self._node_of: WeakKeyDictionary[Execution, Node] = WeakKeyDictionary()
        self._shadows: dict[Memory, Array] = {}  # for each byte, 1 + the serial of its last writer
        self._values = fresh(run.values)
        quiet = replace(run.settings, output=lambda text: None, observer=self, stepper=self)
        with suppress(CompileError):  # the fault that the run has already
            run_kernel(run.version.parts, run.version.arch, list(self._values.values()), quiet)
        self.failed: Node | None = None  # the statement of that fault, with what it had read
        for execution in self._running.values():
            if run.fault and execution.op.origin.span == run.fault.span:
                execution.serial, execution.outputs = len(self.nodes), []
                self.ended(execution)
                self.failed = self.nodes[-1]
        self.outputs = Counter(node.output for node in self.nodes)
        self.transfers = Counter(node.transfer for node in self.nodes)
        self.sizes = {node.size for node in self.nodes}

    def last_store(self, buffer: str, position: int) -> Node | None:
        tensor = self._values[buffer]
        assert isinstance(tensor, Tensor)
        byte = position * dtype_of(tensor.element).itemsize
        for memory, shadow in self._shadows.items():
            if memory.backing is tensor and shadow[byte]:
                return self.nodes[int(shadow[byte]) - 1]
        return None

    def unseen(self, data: Data) -> Array:
        """The byte offsets of the 32-bit words of `data` that occur nowhere in this run."""
        wanted = _words(data)
        found = self._words.take(np.searchsorted(self._words, wanted), mode="clip")
        return np.flatnonzero(found != wanted) * wanted.itemsize

    @cached_property
    def _words(self) -> Array:
        made = (_words(port.data) for each in self.executions for port in each.outputs)
        return np.sort(np.concatenate([np.zeros(1, np.uint32), *made]))

    def ended(self, execution: Execution) -> None:
        made = [_bytes(port.data) for port in execution.outputs]
        inputs = [port for port in execution.inputs if _goes_into_result(port, execution)]
        parents = [node for port in inputs for node in self._makers_of(port)]
        if isinstance(execution.op.spec.sync, QueueUse):
            parents += self._nodes(execution.senders)
        buffers = [_buffer_of(port) for port in inputs]
        fingerprints = (
            buffer or hash(_bytes(port.data).tobytes())
            for port, buffer in zip(inputs, buffers, strict=True)
        )
        node = self._node_of[execution] = Node(
            execution.op,
            execution.serial,
            ref(execution),
            parents,
            tuple(sorted(fingerprints)),
            hash(b"".join(each.tobytes() for each in made)) if made else None,
            sum(each.size for each in made),
            all(_is_uniform(port.data) for port in execution.outputs),
            any(buffers) or any(parent.is_from_buffer for parent in parents),
        )
        self.nodes.append(node)
        for port in execution.outputs:
            if port.access:
                memory = port.access.start.memory
                if memory not in self._shadows:
                    self._shadows[memory] = sparse_zeros((memory.size,), np.uint32)
                view, index = _under(port.access, self._shadows[memory])
                view[index] = len(self.nodes)

    def _makers_of(self, port: Port) -> list[Node]:
        if not port.access:
            return self._nodes([port.maker] if port.maker else [])
        if (shadow := self._shadows.get(port.access.start.memory)) is None:
            return []
        view, index = _under(port.access, shadow)
        writers = view[index].ravel()
        changes = writers[np.flatnonzero(writers[1:] != writers[:-1])]
        return [self.nodes[n - 1] for n in sorted({*changes.tolist(), int(writers[-1])} - {0})]

    def _nodes(self, executions: "list[ref[Execution]]") -> list[Node]:
        alive = filter(None, (each() for each in executions))
        return [self._node_of[each] for each in alive if each in self._node_of]


def _goes_into_result(port: Port, execution: Execution) -> bool:
    """Of a statement with no result, as one that failed, every input counts."""
    if not port.is_scalar or port.access or not execution.outputs:
        return True
    return any(is_data(port, Element(execution, output, 0)) for output in execution.outputs)


def _buffer_of(port: Port) -> int | None:
    """The address of the argument that a port reads, which its position alone decides."""
    memory = port.access.start.memory if port.access else None
    return memory.base if memory and memory.backing else None


def _under(access: Access, shadow: Array) -> tuple[Array, Array | EllipsisType]:
    """An array over a shadow, and the index that picks the entries for the bytes of an access."""
    start, width, size = access.start.offset, shadow.itemsize, access.dtype.itemsize
    if access.offsets is not None:
        return shadow, access.offsets.reshape(-1, 1) + start + np.arange(size)
    if access.strides is None:
        return shadow[slice(*access.reach())], ...
    strides = [stride * width for stride in (*access.strides, 1)]
    return np.ndarray((*access.shape, size), shadow.dtype, shadow, start * width, strides), ...


def _bytes(data: Data) -> Array:
    """Never-written elements count as zero, whatever lay in their place."""
    values = data.values
    if values.dtype == object:  # an integer beyond 64 bits
        return np.frombuffer(str(values).encode(), BYTE)
    if data.junk is not None:
        values = np.where(data.junk, np.zeros((), values.dtype), values)
    return np.ascontiguousarray(values).reshape(-1).view(BYTE)


def _words(data: Data) -> Array:
    content = _bytes(data)
    return np.append(content, np.zeros(-content.size % 4, BYTE)).view(np.uint32)


def _is_uniform(data: Data) -> bool:
    content, size = _bytes(data), data.values.itemsize
    # A lone float is as good as a fingerprint, but small integers recur.
    is_lone_float = content.size == size and data.values.dtype.kind == "f" and content.any()
    return not is_lone_float and np.array_equal(content[size:], content[:-size])
