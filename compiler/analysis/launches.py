"""The cores that a launch starts, and the function that each of them runs.

A block has one cube core and two vector cores. A kernel with code for both kinds runs on all three.
It is one function with a section for each kind, or two functions that share a queue.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.cores import section_core
from compiler.chip import Arch, CoreKind
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.tile.queues.links import HANDLE_MAKERS, IMPORT, PEER, RESERVE
from compiler.dialect.tile.runtime import QUERIES_BY_PARAMETER, LaunchQuery

_VECTOR_CORES = 2  # of one block
_LINKING = {RESERVE, IMPORT, *HANDLE_MAKERS}


@dataclass(frozen=True)
class Core:
    function: Op
    kind: CoreKind
    subblock: int = 0  # which of the block's vector cores
    block: int = 0
    is_paired: bool = False  # cores of the other kind run beside it

    @property
    def label(self) -> str:
        """How a message names it within its block; empty where it runs alone."""
        if not self.is_paired:
            return ""
        return "the cube core" if self.kind is CoreKind.CUBE else f"vector core {self.subblock}"


class Kernel(NamedTuple):
    """The functions that are launched together, and the cores of their first block."""

    functions: Sequence[Op]
    cores: Sequence[Core]

    @property
    def parameters(self) -> list[Value]:
        """Those that a launch gives. Each function takes the first ones."""
        return max(map(given_parameters, self.functions), key=len)


def given_parameters(function: Op) -> list[Value]:
    return [each for each in function.body.args if each.name_hint not in QUERIES_BY_PARAMETER]


def answered_by(value: Value) -> LaunchQuery | None:
    """The query to which the value is the runtime's answer, also after integer casts."""
    while (op := producer(value)) and op.is_integer_cast:
        value = op.operands[0]
    if op:
        query: LaunchQuery | None = op.spec.fact(LaunchQuery)
        return query
    is_parameter = owner(value).spec.is_function
    return QUERIES_BY_PARAMETER.get(value.name_hint or "") if is_parameter else None


def queries_of(function: Op, calls: CallGraph) -> set[LaunchQuery]:
    """What a function, or one that it calls, asks of the runtime."""
    names = (parameter.name_hint or "" for parameter in function.body.args)
    asked = (op.spec.fact(LaunchQuery) for op in calls.ops_run_by(function))
    return set(filter(None, (*map(QUERIES_BY_PARAMETER.get, names), *asked)))


def kinds_of(function: Op, calls: CallGraph) -> set[CoreKind]:
    """The kinds of core that a function has code for."""
    if kind := function.inherited(KERNEL_KIND):
        return {CoreKind(kind)}
    stated = (section_core(op) or op.attr(KERNEL_KIND) for op in calls.ops_run_by(function))
    return set(map(CoreKind, filter(None, stated))) or {CoreKind.VECTOR}


def partner_of(function: Op, calls: CallGraph) -> Op | None:
    """The function for the other kind of core that this one shares a queue with."""
    if not (function.has(PEER) or any(op.name in _LINKING for op in calls.ops[function])):
        return None
    linked = (f for f in calls.functions if _names(f, function) or _names(function, f))
    return next((f for f in linked if not kinds_of(f, calls) & kinds_of(function, calls)), None)


def _names(importer: Op, peer: Op) -> bool:
    names = peer.attr("sym_name"), peer.attr("pto.ptodsl.logical_name")
    links = importer, *importer.nested(IMPORT, *HANDLE_MAKERS)
    return any(name in names for op in links if (name := op.attr("peer_func") or op.attr(PEER)))


def kernel_of(functions: Sequence[Op], calls: CallGraph, arch: Arch) -> Kernel:
    """`functions` is one function, or one for each kind of core. A lone one finds its partner."""
    if len(functions) == 1 and (partner := partner_of(functions[0], calls)):
        functions = [*functions, partner]
    by_kind = {kind: function for function in functions for kind in kinds_of(function, calls)}
    if len(by_kind) == 1:
        return Kernel(functions, [Core(function, kind) for kind, function in by_kind.items()])
    cube, vector = by_kind[CoreKind.CUBE], by_kind[CoreKind.VECTOR]
    subblocks = range(1 if idles_second_core(vector, calls, arch) else _VECTOR_CORES)
    vector_cores = (Core(vector, CoreKind.VECTOR, n, is_paired=True) for n in subblocks)
    return Kernel(functions, [Core(cube, CoreKind.CUBE, is_paired=True), *vector_cores])


def idles_second_core(function: Op, calls: CallGraph, arch: Arch) -> bool:
    """Where an unsplit queue leads to the first vector core, the compiler idles the second."""
    ops = calls.ops_run_by(function)
    asked = {op.spec.fact(LaunchQuery) for op in ops}
    return (
        arch.unsplit_queues_reach_one_core
        and any(op.spec.sync and op.attr("split") == 0 for op in ops)
        and asked.isdisjoint([LaunchQuery.SUBBLOCK_INDEX, LaunchQuery.SUBBLOCK_COUNT])
    )
