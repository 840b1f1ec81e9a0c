"""Puts the proofs for each core, and for what passes between them, together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from xdsl.ir import SSAValue

from compiler.analysis.cores import section_core
from compiler.analysis.execution.executor import Executor
from compiler.analysis.execution.paths import Paths
from compiler.analysis.execution.traces import spelled
from compiler.analysis.footprints import Access, Footprints
from compiler.analysis.launches import Core, answered_by, given_parameters, queries_of
from compiler.analysis.ordering.check import LaunchFaults
from compiler.analysis.proof.ownership import Ownership
from compiler.analysis.proof.pipes import PipeProof, UnprovedError
from compiler.chip import CoreKind, Space
from compiler.dialect.interfaces.signals import Polls
from compiler.dialect.ir import Value, owner
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.dialect.types import TileType

_GlobalAccesses = dict[Value | None, list[Access]]  # by the parameter that they go through


def left_out(
    paths: Paths, faults: Callable[[], LaunchFaults], executor: Executor
) -> UnprovedError | None:
    """The first thing that stands in the way of a proof; None if the launch is proved.

    `faults` is asked only for a kernel whose cores signal to each other.
    """
    kernel, calls, arch = paths.kernel, executor.calls, executor.arch
    footprints = {function: Footprints(function, arch, calls, {}) for function in kernel.functions}
    first_cores = [core for core in kernel.cores if not core.subblock]
    try:
        for core in first_cores:
            PipeProof(core.function, core.kind, footprints[core.function], arch).run()
        _prove_signals(paths, faults, executor)
        accesses = [
            _global_accesses(c, footprints[c.function], kernel.parameters) for c in first_cores
        ]
        _prove_kinds_apart(accesses)
        for core, own in zip(first_cores, accesses, strict=True):
            queries = set().union(*(queries_of(part, calls) for part in kernel.functions))
            has_twin = len(kernel.cores) > len(first_cores) or (
                not core.is_paired and LaunchQuery.SUBBLOCK_INDEX in queries
            )
            if LaunchQuery.BLOCK_INDEX in queries:
                _prove_owned(own, Ownership(core.function, LaunchQuery.BLOCK_INDEX), "blocks")
            if core.kind is CoreKind.VECTOR and has_twin:
                _prove_owned(
                    own, Ownership(core.function, LaunchQuery.SUBBLOCK_INDEX), "vector cores"
                )
    except UnprovedError as obstacle:
        return obstacle
    return None


def _prove_signals(paths: Paths, faults: Callable[[], LaunchFaults], executor: Executor) -> None:
    """Where no input decides them, the path that was followed has the signals of every launch."""
    kernel, skeleton = paths.kernel, executor.skeleton
    for function in kernel.functions:
        for op in executor.calls.ops[function]:
            if isinstance(op.spec.sync, Polls):
                raise UnprovedError(f"what `{op.name}` waits for comes from outside", op)
    if not (holder := next((f for f in kernel.functions if f in skeleton.holders), None)):
        return
    for trace in paths.usual.traces:
        for op in trace.deciders:
            raise UnprovedError("the signals between cores were followed only for some inputs", op)
    for value in skeleton.values:
        if answered_by(value) is LaunchQuery.BLOCK_INDEX and any(
            f.is_ancestor(owner(value)) for f in kernel.functions
        ):
            raise UnprovedError(
                "the signals between cores were followed only for two blocks", holder
            )
    # This comes last, since it takes all paths of two blocks.
    if faults().between_cores:
        raise UnprovedError("a fault was found between its cores", holder)
    if not faults().has_all_signals:
        raise UnprovedError("not all signals between cores could be followed", holder)


def _global_accesses(
    core: Core, footprints: Footprints, parameters: Sequence[Value]
) -> _GlobalAccesses:
    shared: Mapping[Hashable, Value] = dict(
        zip(given_parameters(core.function), parameters, strict=False)
    )
    found: _GlobalAccesses = defaultdict(list)
    for access in footprints.within(core.function):
        is_ours = all(section_core(outer) in (None, core.kind) for outer in access.op.ancestors())
        roots = {region.root for region in access.regions if region.space is Space.GM}
        is_empty = any(
            0 in use.type.valid for use in access.op.operands if isinstance(use.type, TileType)
        )
        for root in roots if is_ours and not access.is_release and not is_empty else ():
            is_entry = isinstance(root, SSAValue) and root not in shared  # its queue guards it
            if not is_entry:
                found[shared.get(root)].append(access)
    return found


def _contested(accesses: Sequence[Access]) -> Access | None:
    """A write among these, unless all are atomic."""
    are_atomic = all(access.op.is_atomic for access in accesses)
    return None if are_atomic else next((access for access in accesses if access.writes), None)


def _prove_kinds_apart(by_kind: Sequence[_GlobalAccesses]) -> None:
    if len(by_kind) < 2:
        return
    cube, vector = by_kind
    for first in cube:
        for second in vector:
            may_meet = first is second or None in (first, second)
            if may_meet and (write := _contested([*cube[first], *vector[second]])):
                raise UnprovedError(f"both kinds of core use {_name(first or second)}", write.op)


def _prove_owned(accesses: _GlobalAccesses, ownership: Ownership, who: str) -> None:
    for root, own in accesses.items():
        rivals = own if root else [each for some in accesses.values() for each in some]
        if (write := _contested(rivals)) and not (root and ownership.holds(own)):
            raise UnprovedError(f"two {who} may share bytes of {_name(root)}", write.op)


def _name(parameter: Value | None) -> str:
    return spelled(parameter) if parameter else "memory at a computed address"
