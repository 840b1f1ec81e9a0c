"""Hover on a function: its signature, the comment above it, and the core that runs it."""

from itertools import takewhile

from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.types import FunctionType, spell_results
from compiler.frontend.tree import Node
from compiler.wording import counted
from pto_ls.analysis.text.markdown import block, code, facts, plain, sections

_LONGEST_LINE = 80


def describe(function: Node) -> str:
    holders = (node.statement.attributes for node in (function, *function.ancestors()))
    core = next((found[KERNEL_KIND].plain for found in holders if KERNEL_KIND in found), None)
    size = sum(1 for _ in function.walk())
    rows = [("Core", code(core) if core else ""), ("Body", counted(size, "op") if size else "none")]
    return sections(block(_heading(function)), plain(_comment_above(function)), facts(rows))


def parameters_of(function: Node) -> list[str]:
    """Each as `%name: type`; a declaration may have only the types."""
    if function.regions and function.regions[0]:
        return [f"{value.name}: {value.fact.type}" for value in function.regions[0][0].arguments]
    signature = function.statement.attributes.get("function_type")
    return list(map(str, signature.inputs)) if isinstance(signature, FunctionType) else []


def _heading(function: Node) -> str:
    name = f"{function.statement.name} @{function.symbol}"
    signature = function.statement.attributes.get("function_type")
    if not isinstance(signature, FunctionType):
        return name
    parameters = parameters_of(function)
    inputs = ", ".join(parameters)
    if len(inputs) > _LONGEST_LINE:
        inputs = "\n  " + ",\n  ".join(parameters) + "\n"
    outputs = f" -> {spell_results(signature.outputs)}" if signature.outputs else ""
    return f"{name}({inputs}){outputs}"


def _comment_above(function: Node) -> str:
    statement = function.statement
    lines = [line.strip() for line in statement.text[: statement.span.start].split("\n")[:-1]]
    comment = list(takewhile(lambda line: line.startswith("//"), reversed(lines)))
    return " ".join(line.lstrip("/ ") for line in reversed(comment))
