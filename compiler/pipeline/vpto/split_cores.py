"""Gives each kind of core a module of its own, with only the code that it runs.

The result is an outer module whose children each carry a `pto.kernel_kind`, and hold no section.
"""

from xdsl.ir import Block, Region

from compiler.chip import Pipe
from compiler.dialect.attributes import EnumAttr, SymbolAttr
from compiler.dialect.builder import Builder, create
from compiler.dialect.enums import KERNEL_KIND
from compiler.dialect.ir import Op, functions, ops_in
from compiler.pipeline.manager import Compilation

KIND = "pto.kernel_kind"
_SECTIONS = {"pto.section.vector": "vector", "pto.section.cube": "cube"}
_PIPE_CORES = {Pipe.V: "vector", Pipe.M: "cube", Pipe.MTE1: "cube", Pipe.FIX: "cube"}


def run(module: Op, compilation: Compilation) -> None:
    members = ops_in(module.body)
    children = [op for op in members if op.name == "builtin.module"]
    if children and len(children) < len(members):
        stray = next(op for op in members if op not in children)
        message = "the VPTO back end takes a module of functions or a module of modules, not both"
        raise stray.error("kernel-kind", message, (children[0], "a module stands beside it"))
    for child in children:
        if not child.inherited(KIND) and not child.nested(*_SECTIONS):
            message = f"this module needs a `{KIND}`, or sections, to say which core runs it"
            raise child.error("kernel-kind", message)
    parts = [part for source in children or [module] for part in _split(source, compilation)]
    for child in children:
        child.remove()
    module.attributes.pop(KIND, None)
    module.body.add_ops(parts)


def _split(source: Op, compilation: Compilation) -> list[Op]:
    """Moves the members of `source` to new modules."""
    stated = source.inherited(KIND)
    _check_sections(source, stated)
    cores = {f: {stated} if stated else _cores_of(f, compilation) for f in functions(source)}
    wanted = [core for core in _SECTIONS.values() if any(core in own for own in cores.values())]
    wanted = wanted or [stated or "vector"]
    parts = []
    for core in wanted:
        part = create("builtin.module", source.origin, regions=[Region(Block())])
        part.attributes = source.attributes | {KIND: EnumAttr(KERNEL_KIND, core)}
        if len(wanted) > 1:
            part.attributes.pop("sym_name", None)
        for member in ops_in(source.body):
            if core in (cores.get(member) or wanted):
                part.body.add_op(member.clone() if core != wanted[-1] else _detached(member))
        _keep_sections_of(core, part)
        parts.append(part)
    for member in ops_in(source.body):
        member.remove()
    return parts


def _detached(op: Op) -> Op:
    op.detach()
    return op


def _cores_of(function: Op, compilation: Compilation) -> set[str]:
    """None for a function that any core can run."""
    if sections := function.nested(*_SECTIONS):
        return {_SECTIONS[section.name] for section in sections}
    if function.has(KIND):
        return {function.attr(KIND)}
    pipes = ((op.pipe(compilation.arch), op) for op in function.nested())
    first = {_PIPE_CORES[pipe]: op for pipe, op in reversed(list(pipes)) if pipe in _PIPE_CORES}
    if len(first) > 1:
        message = "this function uses both kinds of core; put their code in `pto.section.cube` "
        notes = ((op, f"the {core} core runs this") for core, op in first.items())
        raise function.error("kernel-kind", f"{message}and `pto.section.vector`", *notes)
    return set(first)


def _check_sections(source: Op, stated: str | None) -> None:
    for section in source.nested(*_SECTIONS):
        if outer := section.enclosing(*_SECTIONS):
            message = f"`{section.name}` stands in another section, but sections do not nest"
            raise section.error("misplaced-op", message, (outer, "the outer one starts here"))
        if stated and _SECTIONS[section.name] != stated:
            message = f"`{section.name}` stands in a module whose `{KIND}` is {stated}"
            raise section.error("kernel-kind", message)


def _keep_sections_of(core: str, part: Op) -> None:
    sections = part.nested(*_SECTIONS)
    for section in sections:
        if _SECTIONS[section.name] == core and section.regions[0].first_block:
            builder = Builder.before(section)
            for op in ops_in(section.body):
                builder.insert(_detached(op))
        section.remove()
    if sections:
        attributes = (value for op in part.nested() for value in op.attributes.values())
        used = {value.value for value in attributes if isinstance(value, SymbolAttr)}
        for function in functions(part):
            if function.has("pto.simt_entry") and function.attr("sym_name") not in used:
                function.remove()
