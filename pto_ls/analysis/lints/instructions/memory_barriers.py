"""Two accesses of one vector scope meet in UB, and no `pto.mem_bar` stands between them."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from xdsl.ir import SSAValue

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.inputs import inputs_behind
from compiler.analysis.execution.traces import Skipped, Step, Trace, spelled
from compiler.analysis.memory_barriers import Hazard, ScopeOrder
from compiler.analysis.ordering.faults import Occurrence
from compiler.analysis.value_flow import vector_scope_around
from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect.vpto.barriers import AccessClass, access_class, ordered_by
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import once_per_statement


class _Bytes(NamedTuple):
    region: ByteRegion
    inputs: Hashable  # from which its address follows
    is_masked_by_data: bool  # two such stores may well write different lanes

    def first_shared(self, other: "_Bytes") -> str | None:
        # That inputs make two places meet may be a case that the kernel is never given.
        if self.inputs != other.inputs or (self.is_masked_by_data and other.is_masked_by_data):
            return None
        if (byte := self.region.shared_byte(other.region)) is None:
            return None
        root = self.region.root
        return f"byte {int(byte)} of {spelled(root) if isinstance(root, SSAValue) else 'UB'}"


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    has_store = any(access_class(op) is AccessClass.VECTOR_STORE for op in context.ops)
    if context.options.adds_memory_barriers or not has_store:
        return
    for trace in context.traces:
        for hazard in _hazards(trace):
            found = hazard.finding()
            edit = Edit(Span(found.span.start, found.span.start), f"{hazard.barrier}\n")
            yield replace(found, fixes=(Fix(f"Insert `{hazard.barrier}`", (edit,), safe=True),))


def _hazards(trace: Trace) -> list[Hazard]:
    order = ScopeOrder(_Bytes.first_shared)
    for event in trace.events:
        if isinstance(event, Skipped):
            order.fence(pair for op in event.op.nested() for pair in ordered_by(op))
        elif not isinstance(event, Step):
            continue
        elif event.op.spec.is_sealed or event.op.spec.is_call:
            order.start_scope()
        elif (own := access_class(event.op)) and vector_scope_around(event.op):
            if touched := _bytes_of(event, own):
                order.access(Occurrence(event.op, event.point), own, touched)
        else:
            order.fence(ordered_by(event.op))
    return list(order.hazards.values())


def _bytes_of(step: Step, own: AccessClass) -> _Bytes | None:
    if not step.instance.uses or not (region := step.instance.uses[0].region):
        return None
    if inputs := inputs_behind([region.start]):
        region = ByteRegion.strided(region.space, region.root, int(region.start), 1)
    is_masked = own.is_store and step.op.has("mask") and step.instance.number("mask") is None
    return _Bytes(region, inputs, is_masked)
