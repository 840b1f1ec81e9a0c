"""Hover on a function: its signature, the comment above it, and the core that runs it."""

from itertools import takewhile

from compiler.dialect.types import FunctionType, spell_results
from compiler.frontend.tree import Node
from compiler.wording import counted
from pto_ls.analysis.text.markdown import block, code, facts, plain, sections

_LONGEST_LINE = 80


def describe(function: Node) -> str:
    kinds = (
        n.statement.attributes.get("pto.kernel_kind") for n in (function, *function.ancestors())
    )
    size = sum(1 for _ in function.walk())
    rows = [
        ("Core", next((code(kind.plain) for kind in kinds if kind), "")),
        ("Body", counted(size, "op") if size else "none"),
    ]
    return sections(block(_heading(function)), plain(_comment_above(function)), facts(rows))


def _heading(function: Node) -> str:
    name = f"{function.statement.name} @{function.symbol}"
    signature = function.statement.attributes.get("function_type")
    if not isinstance(signature, FunctionType):
        return name
    arguments = [value for blocks in function.regions for b in blocks[:1] for value in b.arguments]
    listed = [f"{value.name}: {value.fact.type}" for value in arguments]
    inputs = ", ".join(listed or map(str, signature.inputs))
    if listed and len(inputs) > _LONGEST_LINE:
        inputs = "\n  " + ",\n  ".join(listed) + "\n"
    return f"{name}({inputs})" + f" -> {spell_results(signature.outputs)}" * bool(signature.outputs)


def _comment_above(function: Node) -> str:
    statement = function.statement
    lines = [line.strip() for line in statement.text[: statement.span.start].split("\n")[:-1]]
    comment = list(takewhile(lambda line: line.startswith("//"), reversed(lines)))
    return " ".join(line.lstrip("/ ") for line in reversed(comment))
