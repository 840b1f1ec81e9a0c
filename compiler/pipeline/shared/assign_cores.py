"""Says which core runs the code for which the source does not.

A module or function that needs one kind of core gets a `pto.kernel_kind`. In a function that needs
both, each run of ops for one core goes into a section.
"""

from xdsl.ir import Block

from compiler.analysis.cores import core_of, only_suggests_core, section_core
from compiler.chip import Arch, CoreKind
from compiler.dialect import enums
from compiler.dialect.attributes import EnumAttr
from compiler.dialect.builder import Builder
from compiler.dialect.interfaces.views import Allocates
from compiler.dialect.ir import Op, block_of, ops_in, symbols, users
from compiler.dialect.standard.func import KERNEL_KIND, SIMT_ENTRY
from compiler.pipeline.manager import Compilation

_REMEDY = "put it in `pto.section.cube` or `pto.section.vector`"


def run(module: Op, compilation: Compilation) -> None:
    members = ops_in(module.body)
    for inner in members:
        if inner.spec.is_module:
            run(inner, compilation)
    if module.inherited(KERNEL_KIND):
        return
    functions = [op for op in members if op.spec.is_function and op.regions[0].first_block]
    kinds = {function: _kind_of(function, compilation.arch) for function in functions}
    named = symbols(module)
    for function in functions:
        if callee := _only_callee(function):
            kinds[function] = kinds[function] or kinds.get(named[callee])
    distinct = set(kinds.values())
    if len(distinct) == 1 and (common := distinct.pop()):
        module.set_attr(KERNEL_KIND, EnumAttr(enums.KERNEL_KIND, common))
        return
    for function, kind in kinds.items():
        if kind:
            function.set_attr(KERNEL_KIND, EnumAttr(enums.KERNEL_KIND, kind))
        else:
            for block in function.regions[0].blocks:
                _wrap_in_sections(block, compilation.arch)


def _kind_of(function: Op, arch: Arch) -> str | None:
    if stated := function.attr(KERNEL_KIND):
        return str(stated)
    if function.has(SIMT_ENTRY):
        return "vector"
    ops = function.nested()
    if any(map(section_core, ops)):
        return None
    needs = {op: core for op in ops if (core := core_of(op, arch))}
    firm = {core for op, core in needs.items() if not only_suggests_core(op)}
    cores = firm or set(needs.values())
    return cores.pop() if len(cores) == 1 else None


def _only_callee(function: Op) -> str | None:
    """The function that a wrapper leaves all its work to."""
    first, *rest = ops_in(function.body)
    return first.attr("callee") if first.spec.is_call and len(rest) == 1 else None


def _wrap_in_sections(block: Block, arch: Arch) -> None:
    section, wrapped = None, []
    for op in ops_in(block):
        core = _core_of_all(op, arch)
        if section and not core and not op.spec.is_terminator and not section_core(op):
            inputs = (value for user in (op, *op.nested()) for value in user.operands)
            if section.body in map(block_of, inputs):
                core = section_core(section)
            elif op.is_mergeable or isinstance(op.spec.view, Allocates):
                Builder.before(section).move(op)  # later sections may need it too
                continue
        if not core:
            section = None
            continue
        if not section or section_core(section) != core:
            section = Builder.before(op).section(core)
        Builder(section.body, op.origin).move(op)
        wrapped.append((op, section))
    for op, section in wrapped:
        _check_stays_inside(op, section)


def _check_stays_inside(op: Op, section: Op) -> None:
    for result in op.results:
        for user in users(result):
            if not section.is_ancestor(user):
                message = (
                    f"`{user.name}` uses a value that only the {section_core(section)} core "
                    "computes; pass it through memory, or put both in one section"
                )
                raise user.error("kernel-kind", message, (op, "it is computed here"))


def _core_of_all(op: Op, arch: Arch) -> CoreKind | None:
    """The one core for an op and all inside it; None if it has sections, or either core will do."""
    witnesses: dict[CoreKind | None, Op] = {}  # under None, a flag that suits both cores
    section, waiting = None, [op]
    while waiting:
        inner = waiting.pop()
        if section_core(inner):
            section = section or inner
            continue
        if (core := core_of(inner, arch)) or inner.has("src_pipe"):
            witnesses[core] = inner
        for region in inner.regions:
            waiting += [nested for block in region.blocks for nested in ops_in(block)]
    cores = [core for core in (CoreKind.VECTOR, CoreKind.CUBE) if core in witnesses]
    if section and cores:
        stray = witnesses[cores[0]]
        message = f"`{stray.name}` stands beside a section, in none; {_REMEDY}"
        raise stray.error("kernel-kind", message, (section, "the section"))
    if len(cores) > 1:
        message = (
            f"`{op.name}` holds code for both kinds of core; give each its own, in "
            "`pto.section.cube` and `pto.section.vector`"
        )
        notes = ((witnesses[core], f"the {core} core runs this") for core in cores)
        raise op.error("kernel-kind", message, *notes)
    if not cores and (flag := witnesses.get(None)):
        message = f"both kinds of core have the pipes of this `{flag.name}`; {_REMEDY}"
        raise flag.error("kernel-kind", message)
    return cores[0] if cores else None
