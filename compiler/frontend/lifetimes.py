"""Finds the part of a statement that the chosen release of ptoas does not have."""

from compiler.dialect.attributes import EnumAttr
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import lifetime_of
from compiler.syntax.statement import Statement
from compiler.versions import ALWAYS, Version


def missing_in_version(statement: Statement, op: Site, version: Version) -> list[Fault]:
    """The op itself comes first, since its parts say nothing where it is missing."""
    spec = op.spec
    if not spec.lifetime.includes(version):
        advice = f"; use `{other.name}`" if (other := op.counterpart()) else ""
        return [Fault("wrong-version", spec.lifetime.lacking_in(version, f"`{op.name}`") + advice)]
    for missing in (
        _missing_parts(statement, op, version),
        _missing_cases(op, version),
        _missing_types(op, version),
    ):
        if faults := list(missing):
            return faults
    if not (form := lifetime_of(statement.form)).includes(version):
        return [Fault("wrong-version", form.lacking_in(version, f"this form of `{op.name}`"))]
    return []


def _missing_parts(statement: Statement, op: Site, version: Version) -> Faults:
    spec = op.spec
    written = {name: kind.lifetime for name, kind in spec.operands.items() if op.has(name)}
    written |= {name: p.lifetime for name, p in spec.attributes.items() if statement.written(name)}
    for name, lifetime in written.items():
        if not lifetime.includes(version):
            message = lifetime.lacking_in(version, f"`{name}` on `{op.name}`")
            yield Fault("wrong-version", message, name)


def _missing_cases(op: Site, version: Version) -> Faults:
    for name, case in op.attributes.items():
        if isinstance(case, EnumAttr):
            lifetime = case.enum.lifetimes.get(case.value, ALWAYS)
            if not lifetime.includes(version):
                older = case.enum.older_names.get(case.value)
                message = lifetime.lacking_in(version, f"`{case}`")
                yield Fault(
                    "wrong-version", message, name, instead=older and case.enum.spell(older)
                )


def _missing_types(op: Site, version: Version) -> Faults:
    for name, kind in (*op.spec.operands.items(), *op.spec.results.items()):
        for added, lifetime in kind.additions:
            if not lifetime.includes(version) and any(added.accepts(v.type) for v in op.all(name)):
                what = f"{added.description} as `{name}` of `{op.name}`"
                yield Fault("wrong-version", lifetime.lacking_in(version, what), name)
