"""Finds the statement at which the values behind a wrong element first part.

Names, addresses, levels and the order of statements may all differ between two versions, so
statements are matched only by their data. From the store of the wrong element, each version's run
is followed back, and no further than data that the other run made too: however that came about, it
is right. The earliest statement on the way that made something new is where the two part.

    A:  u = 2 * x    v = u * y    w = v + y    store w
    B:  u = 2 * y    v = u * x    w = v - y    store w

B's `u` is new, but `v` is not, so the search ends there, and `w` is to blame.
"""

from typing import NamedTuple

import numpy as np

from compiler.diagnostics import Span
from compiler.dialect.ir import returns_in
from compiler.simulator.comparison.dataflow import Dataflow, Node
from compiler.simulator.comparison.versions import Judgement, Run, Verdict
from compiler.simulator.provenance.history import in_words
from compiler.simulator.provenance.places import numbers_of
from compiler.simulator.provenance.record import Element


class Remark(NamedTuple):
    span: Span
    message: str


class _Trail:
    """The statements of one run that lead to a store, back to data that the other run has too."""

    def __init__(self, own: Dataflow, other: Dataflow, store: Node | None) -> None:
        self.own, self.other, self.store = own, other, store
        self.crosses_levels = own.has_instructions != other.has_instructions
        self.nodes: list[Node] = []
        waiting, seen = [store] if store else [], {store}
        while waiting:
            self.nodes.append(node := waiting.pop())
            parents = [parent for parent in dict.fromkeys(node.parents) if parent not in seen]
            seen.update(parents)
            waiting += (parent for parent in parents if not self._is_right(parent))
        self.nodes.sort(key=lambda node: node.serial)

    def _is_right(self, node: Node) -> bool:
        """A wrong result may equal some other by chance: if it is uniform, or one too many."""
        if node.output is None or node.is_uniform:
            return False
        if count := self.other.outputs[node.output]:
            return self.crosses_levels or self.own.outputs[node.output] <= count
        return self._is_made_in_other_parts(node)

    def _is_made_in_other_parts(self, node: Node) -> bool:
        """A register is part of a tile, and so is a tile of another tiling."""
        if node.size in self.other.sizes and not self.crosses_levels:
            return False
        execution = node.execution()
        ports = execution.outputs if execution else []
        return bool(ports) and not any(self.other.unseen(port.data).size for port in ports)

    def _is_new(self, node: Node) -> bool:
        if node.output is None or not (node.inputs or node.parents):
            return False  # a literal is judged where it is used
        # A lowering has masks and constants of its own, and loads registers past a tile's end.
        is_plumbing = not node.is_from_buffer or node.output in node.inputs or node.is_uniform
        if self.other.outputs[node.output] or (self.crosses_levels and is_plumbing):
            return False
        return not self._is_made_in_other_parts(node)

    def surplus(self) -> list[Node]:
        """The statements that turn inputs into an output more often than the other run does."""
        own, other = self.own.transfers, self.other.transfers
        return [n for n in self.nodes if n.inputs and own[n.transfer] > other[n.transfer]]

    def first_to_differ(self, other: "_Trail") -> Node | None:
        """It makes something new, or makes of its inputs what the other run does not."""
        rivals = set() if self.crosses_levels else {node.inputs for node in other.surplus()}
        disputed = {node for node in self.surplus() if node.inputs in rivals}
        return next((n for n in self.nodes if n in disputed or self._is_new(n)), self.store)

    def counterpart(self, node: Node, other: "_Trail") -> Node | None:
        """The statement of this run that stands where `node` does in the other."""
        alike = (each for each in self.surplus() if each.inputs == node.inputs)
        return next(alike, None) or self.first_to_differ(other)

    def remark(self, node: Node, counterpart: Node | None) -> Remark:
        """Shows an element in which it differs from its counterpart."""
        execution, theirs = node.execution(), counterpart and counterpart.execution()
        if not execution or not execution.outputs:
            return Remark(node.op.origin.span, f"`{node.op.name}` is the first to differ")
        port = execution.outputs[0]
        wanted = numbers_of(theirs.outputs[0]) if theirs and theirs.outputs else None
        if wanted is not None and wanted.shape == (got := numbers_of(port)).shape:
            with np.errstate(all="ignore"):
                positions = np.flatnonzero((got != wanted) & ~(np.isnan(got) & np.isnan(wanted)))
        else:
            positions = self.other.unseen(port.data) // port.data.values.itemsize
        element = Element(execution, port, int(positions[0]) if positions.size else 0)
        return Remark(node.op.origin.span, f"`{node.op.name}` makes {in_words(element)}")


def find_divergence(
    first: Run, second: Run, judgement: Judgement
) -> tuple[Remark | None, Remark | None]:
    """Where each run parts from the other, or ends in a fault."""
    if first.fault or second.fault:
        is_only_second = judgement.verdict is Verdict.DIFFERENT and not first.fault
        cause = _cause_of_fault(first, second) if is_only_second else None
        return cause or (_fault(first), _fault(second))
    if judgement.verdict is not Verdict.DIFFERENT:
        return None, None
    if not (wrong := judgement.wrong):
        return _return(first), _return(second)
    a, b = Dataflow(first), Dataflow(second)
    old, new = _Trail(a, b, a.last_store(*wrong)), _Trail(b, a, b.last_store(*wrong))
    if old.store and new.store and (culprit := new.first_to_differ(old)):
        counterpart = old.counterpart(culprit, new)
        in_first = old.remark(counterpart, culprit) if counterpart else None
        return in_first, new.remark(culprit, counterpart)
    return _store(old, first), _store(new, second)


def _cause_of_fault(first: Run, second: Run) -> tuple[Remark | None, Remark] | None:
    """A wrong index, say, is made earlier than the access that fails on it."""
    a, b = Dataflow(first), Dataflow(second)
    old, new = _Trail(a, b, None), _Trail(b, a, b.failed)
    culprit = new.first_to_differ(old)
    if culprit is None or culprit is b.failed:
        return None
    alike = next((node for node in a.nodes if node.inputs == culprit.inputs), None)
    return old.remark(alike, culprit) if alike else None, new.remark(culprit, alike)


def _fault(run: Run) -> Remark | None:
    return Remark(run.fault.span, f"the run ends here [{run.fault.code}]") if run.fault else None


def _return(run: Run) -> Remark:
    function = run.version.parts[0]
    op = next(iter(returns_in(function)), function)
    return Remark(op.origin.span, "this returns the values that differ")


def _store(trail: _Trail, run: Run) -> Remark:
    """For an element that only one of the runs writes."""
    if trail.store:
        return Remark(trail.store.op.origin.span, f"`{trail.store.op.name}` writes that element")
    return Remark(run.version.parts[0].origin.span, "nothing in this kernel writes that element")
