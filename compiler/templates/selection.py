"""Declares templates, and chooses the one for an op."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from typing import TYPE_CHECKING, NamedTuple

from compiler.dialect.ir import Op
from compiler.templates import ops as template_modules
from compiler.templates.constraints import Constraint

if TYPE_CHECKING:
    from compiler.templates.builder.emitter import Emitter

Body = Callable[["Emitter"], None]


class Template(NamedTuple):
    name: str
    priority: int
    constraints: tuple[Constraint, ...]
    emit: Body

    @property
    def doc(self) -> str:
        return (self.emit.__doc__ or "").partition("\n")[0]

    def objection(self, op: Op) -> str | None:
        """The first constraint that is not known to hold. Later ones may rely on earlier ones."""
        for wanted, test in self.constraints:
            if (answer := test(op)) is None:
                return f"needs {wanted}, which is not known before the kernel runs"
            if not answer:
                return f"needs {wanted}"
        return None


_DECLARED: defaultdict[str, list[Template]] = defaultdict(list)


def template(
    ops: str, name: str, *constraints: Constraint, priority: int = 0
) -> Callable[[Body], Body]:
    """Declare a template for these ops (without `pto.`)."""

    def declare(body: Body) -> Body:
        for op in ops.split():
            _DECLARED[f"pto.{op}"].append(Template(name, priority, constraints, body))
        return body

    return declare


@cache
def _load_templates() -> None:
    for module in walk_packages(template_modules.__path__, f"{template_modules.__name__}."):
        import_module(module.name)


def candidates(op_name: str) -> list[Template]:
    _load_templates()
    return sorted(_DECLARED.get(op_name, ()), key=lambda found: (-found.priority, found.name))


def _best(op: Op) -> list[Template]:
    fitting = [found for found in candidates(op.spec.name) if not found.objection(op)]
    return [found for found in fitting if found.priority == fitting[0].priority]


def template_for(op: Op) -> Template | None:
    """The template of highest priority that fits; None if there is none, or a tie."""
    best = _best(op)
    return best[0] if len(best) == 1 else None


def why_no_template(op: Op) -> str:
    reasons = "; ".join(
        f"`{found.name}` {found.objection(op) or f'fits, at priority {found.priority}'}"
        for found in candidates(op.spec.name)
    )
    problem = "several VPTO templates fit" if _best(op) else "no VPTO template fits"
    return f"{problem} this `{op.spec.name}`: {reasons}"
