"""Holds each tile op against the limits of the pto-isa routine that the C++ will call.

What the library refuses by itself is a warning, since the C++ compiler will stop there. What it
takes and then gets wrong is an error: nothing later would notice.
"""

from collections.abc import Hashable

from compiler.analysis.value_flow import tensor_of, window_of
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value, allocation_of, constant_op, owner, producer
from compiler.dialect.routines import Limit
from compiler.dialect.rules import first_faults
from compiler.dialect.site import Context, Fact, Fault, Site
from compiler.dialect.tile.queues.links import HANDLE_MAKERS
from compiler.pipeline.manager import Compilation

_CODES = {
    "element-type": "library-element",
    **dict.fromkeys(["tile-layout", "view-layout", "tile-shape", "view-shape"], "library-layout"),
}


def run(module: Op, compilation: Compilation) -> None:
    context = Context(compilation.arch, compilation.options.version, module.name, {}, None)
    sound: set[Hashable] = set()  # a kernel repeats a few forms many times
    for op in module.nested():
        if op.spec.library and (form := _form_of(op)) not in sound:
            site = _site_of(op, context)
            # An op that the C++ compiler refuses cannot go on to give a wrong result.
            limits = sorted(op.spec.library, key=lambda limit: bool(limit.outcome))
            broken = (
                (limit, fault) for limit in limits for fault in first_faults(limit.rules, site)
            )
            if first := next(broken, None):
                compilation.report(_finding(op, *first))
            else:
                sound.add(form)


def _form_of(op: Op) -> Hashable:
    """All that a rule can see of the op, but for names."""
    origins = map(_origin_of, op.operands)
    return (
        op.spec,
        op.operand_sizes,
        *(value.type for value in op.operands),
        *(origin and _form_of(origin) for origin in origins),
        *op.attributes.items(),
        *_first_mentions(op),
    )


def _first_mentions(op: Op) -> list[int]:
    """The index of each operand's first twin: the same value, or a like tile at its address."""

    def identity(value: Value) -> Hashable:
        allocation = allocation_of(value)
        if not (address := allocation and allocation.get("addr")):
            return value
        constant = constant_op(address)
        return value.type, constant.attr("value") if constant else address

    seen: dict[Hashable, int] = {}
    return [seen.setdefault(identity(value), index) for index, value in enumerate(op.operands)]


def _origin_of(value: Value) -> Op | None:
    """A value's constant, or the op that sets up a queue or gives a window its strides."""
    while window := window_of(value):
        if window.has("layout"):
            return window
        value = window["source"]
    return constant_op(value) or tensor_of(value) or producer(value, *HANDLE_MAKERS)


def _site_of(op: Op, context: Context) -> Site:
    """The op as rules see it. Of the ops that make its operands, only their origins are known."""

    def fact(value: Value) -> Fact:
        origin = _origin_of(value)
        name = f"%{value.name_hint}" if value.name_hint else ""
        return Fact(name, value.type, _site_of(origin, context) if origin else None)

    facts = list(map(fact, op.operands))
    operands = [facts[first] for first in _first_mentions(op)]
    site = Site(op.spec, op.layout, operands, op.attributes, context)
    site.results = [Fact("", result.type) for result in op.results]
    return site


def _finding(op: Op, limit: Limit, fault: Fault) -> Diagnostic:
    code = _CODES.get(fault.code, "library-form")
    culprits = op.all(fault.at or "")[fault.position :][:1]
    notes = [(owner(value), "its type is set here") for value in culprits]
    if limit.outcome:
        return op.finding(code, f"{fault.message}; otherwise the library {limit.outcome}", *notes)
    message = f"the C++ will not compile: {fault.message}"
    return op.finding(code, message, *notes, severity=Severity.WARNING)
