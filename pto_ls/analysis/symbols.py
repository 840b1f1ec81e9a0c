"""The outline of a document: its aliases, modules, functions, regions and tiles."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.attributes import Location
from compiler.frontend.document import Document
from compiler.frontend.tree import Block, Node
from pto_ls.analysis.references import symbol_span

_FUNCTION = re.compile(r"^[ \t]*func\.func\s+(?:(?:private|public|nested)\s+)?(@[\w$.]+)", re.M)


class Symbol(NamedTuple):
    name: str
    kind: Literal["module", "function", "region", "tile", "alias"]
    detail: str
    span: Span
    name_span: Span
    children: list["Symbol"]


def symbols(document: Document) -> list[Symbol]:
    found = []
    for program in document.programs:
        for name, alias in program.aliases.items():
            if not isinstance(alias.statement.attributes.get("value"), Location):
                found.append(Symbol(name, "alias", "", alias.span, alias.name_span, []))
        found += _symbols_in(program.top)
    return found


def function_symbol(function: Node) -> Symbol:
    name = function.symbol or function.name
    signature = str(function.statement.attributes.get("function_type", ""))
    return Symbol(name, "function", signature, function.span, symbol_span(function), [])


def function_names(text: str) -> Iterator[tuple[str, Span]]:
    """Finds functions without parsing, which is fast enough for every file of a workspace."""
    return ((found[1][1:], Span(*found.span(1))) for found in _FUNCTION.finditer(text))


def _symbols_in(block: Block) -> Iterator[Symbol]:
    for node in block.ops:
        if node.regions or node.is_function:
            blocks = (inner for region in node.regions for inner in region)
            children = [child for inner in blocks for child in _symbols_in(inner)]
            yield _container(node)._replace(children=children)
        elif node.allocates_tile and node.results and (tile := node.results[0]).name:
            parameters = str(tile.fact.type).partition("<")[2].removesuffix(">")
            yield Symbol(tile.name, "tile", parameters, node.span, tile.span, [])


def _container(node: Node) -> Symbol:
    if node.is_function:
        return function_symbol(node)
    if node.is_module:
        return Symbol(node.symbol or "module", "module", "", node.span, node.name_span, [])
    arguments = (value.name for region in node.regions for b in region for value in b.arguments)
    counter = next(arguments, "")
    return Symbol(node.name or "{}", "region", counter, node.span, node.name_span, [])
