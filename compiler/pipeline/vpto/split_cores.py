"""Gives each kind of core a module of its own, with only the code that it runs.

The result is an outer module whose children each carry a `pto.kernel_kind`, and hold no section.
"""

from xdsl.ir import Block, Region

from compiler.analysis.cores import section_around, section_core, sections_in
from compiler.dialect import enums
from compiler.dialect.attributes import EnumAttr, StringAttr, SymbolAttr
from compiler.dialect.builder import Builder, create
from compiler.dialect.ir import Op, calls_in, functions, ops_in
from compiler.dialect.standard.func import KERNEL_KIND, SIMT_ENTRY
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    members = ops_in(module.body)
    children = [op for op in members if op.spec.is_module]
    if children and len(children) < len(members):
        stray = next(op for op in members if not op.spec.is_module)
        message = "the VPTO back end takes a module of functions or a module of modules, not both"
        raise stray.error("kernel-kind", message, (children[0], "a module stands beside it"))
    for child in children:
        public = [f for f in functions(child) if f.attr("sym_visibility") != "private"]
        if public and not child.inherited(KERNEL_KIND) and not any(map(_cores_of, public)):
            message = f"this module needs a `{KERNEL_KIND}`, or sections, to say which core runs it"
            raise child.error("kernel-kind", message)
    module.set_attr("pto.backend", StringAttr("vpto"))
    parts = [part for source in children or [module] for part in _split(source)]
    for emptied in ops_in(module.body):
        emptied.remove()
    module.attributes.pop(KERNEL_KIND, None)
    module.body.add_ops(parts)


def _split(source: Op) -> list[Op]:
    """Moves the members of `source` to new modules. What either core can run goes to both."""
    stated = source.inherited(KERNEL_KIND)
    _check_sections(source, stated)
    cores = {f: {stated} if stated else _cores_of(f) for f in functions(source)}
    needed = [core for core in ("vector", "cube") if any(core in own for own in cores.values())]
    wanted = needed or [stated or "vector"]
    named_cores = [(function.string("sym_name"), own) for function, own in cores.items()]
    parts = []
    for core in wanted:
        part = create("builtin.module", source.origin, regions=[Region(Block())])
        part.attributes = source.attributes | {KERNEL_KIND: EnumAttr(enums.KERNEL_KIND, core)}
        if len(wanted) > 1:
            part.attributes.pop("sym_name", None)
        for member in ops_in(source.body):
            if core in (own := cores.get(member) or wanted):
                if len(own) == 1 or core == wanted[-1]:
                    Builder(part.body, member.origin).move(member)
                else:
                    part.body.add_op(member.clone())
        _keep_sections_of(core, part)
        _drop_calls(part, {name for name, own in named_cores if own and core not in own})
        parts.append(part)
    return parts


def _drop_calls(part: Op, of_other_core: set[str]) -> None:
    """A function for one kind of core does nothing on the other, so a kernel may call both."""
    for call in calls_in(part) if of_other_core else ():
        if call.attr("callee") in of_other_core and not call.results:
            call.remove()


def _cores_of(function: Op) -> set[str]:
    if sections := sections_in(function):
        return set(filter(None, map(section_core, sections)))
    return {function.attr(KERNEL_KIND)} - {None}


def _check_sections(source: Op, stated: str | None) -> None:
    for section in sections_in(source):
        if outer := section_around(section):
            message = f"`{section.name}` stands in another section, but sections do not nest"
            raise section.error("misplaced-op", message, (outer, "the outer one starts here"))
        if stated and section_core(section) != stated:
            message = f"`{section.name}` stands in a module whose `{KERNEL_KIND}` is {stated}"
            raise section.error("kernel-kind", message)


def _keep_sections_of(core: str, part: Op) -> None:
    sections = sections_in(part)
    for section in sections:
        if section_core(section) == core and section.regions[0].first_block:
            builder = Builder.before(section)
            for op in ops_in(section.body):
                builder.move(op)
        section.remove()
    if sections:
        attributes = (value for op in part.nested() for value in op.attributes.values())
        used = {value.value for value in attributes if isinstance(value, SymbolAttr)}
        for function in functions(part):
            if function.has(SIMT_ENTRY) and function.string("sym_name") not in used:
                function.remove()
