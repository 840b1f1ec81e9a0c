"""Takes down the insights while a group of functions is compiled."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Op, Origin, Value, functions, owner, users
from compiler.dialect.vmi.layouts import register_count
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vmi.logical_values import logical_values
from pto_ls.analysis.lints.context import ModuleContext
from pto_ls.analysis.views.flags import inserted_flags
from pto_ls.analysis.views.insights import (
    AssignedLayout,
    ChosenTemplate,
    Fact,
    Fusion,
    Insight,
    Placement,
    Totals,
    logical_shape,
)
from pto_ls.analysis.views.occupancy import PLANNED, Occupancy
from pto_ls.analysis.views.totals import assurance, summary

if TYPE_CHECKING:
    from compiler.pipeline.vpto.fusion.outcomes import Outcome
    from compiler.templates.selection import Template

_CONVERSIONS = ("pto.vmi.ensure_layout", "pto.vmi.ensure_mask_layout")


class Recorder(Occupancy):
    def __init__(self) -> None:
        super().__init__()
        self.insights: list[Insight[Fact]] = []

    def before(self, name: str, module: Op, compilation: Compilation) -> None:
        super().before(name, module, compilation)
        if name == PLANNED:
            shared = ModuleContext(module, compilation.arch)
            for function in functions(module):
                self._plan_of(function, shared, compilation)

    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        if name == "vmi-layout-assignment":
            self.insights += dict.fromkeys(_layouts(module))

    def selected(self, op: Op, template: "Template") -> None:
        self.insights.append(Insight(op.origin.span, ChosenTemplate(template.name, template.doc)))

    def fused(self, origin: Origin, outcome: "Outcome") -> None:
        self.insights.append(Insight(origin.span, Fusion(**vars(outcome))))

    def _plan_of(self, function: Op, shared: ModuleContext, compilation: Compilation) -> None:
        extents = self.extents_in(function, compilation.arch)
        parts = summary(function, extents, compilation.arch), assurance(function, shared)
        if totals := "; ".join(filter(None, parts)):
            self.insights.append(Insight(function.origin.span, Totals(totals)))
        self.insights += inserted_flags(function)
        if compilation.options.level != "level3":
            self.insights += (
                Insight(op.origin.span, Placement(addresses.start, addresses.stop))
                for op, _, addresses, _ in extents
                if op.spec.allocates_tile and addresses
            )


def _layouts(module: Op) -> Iterator[Insight[AssignedLayout]]:
    for value in logical_values(module):
        op, type = owner(value), vmi_type(value)
        if value.name_hint or _is_result_of_statement(value):
            layout = AssignedLayout(
                value.name_hint, logical_shape(type), str(type.layout), register_count(type)
            )
            yield Insight(op.origin.span, layout)


def _is_result_of_statement(value: Value) -> bool:
    """Whether the user's statement gives this value, and not just computes or converts it."""
    op = owner(value)
    is_inner = value.first_use and all(user.origin is op.origin for user in users(value))
    return not is_inner and op.name not in _CONVERSIONS
