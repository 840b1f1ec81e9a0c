"""Reads and verifies a whole text. Given the previous version, it redoes only what changed."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from compiler.chip import ARCH_NAMES, Arch
from compiler.diagnostics import Diagnostic, Severity, Span, errors
from compiler.dialect.attributes import Location
from compiler.dialect.site import Context, UnknownError
from compiler.dialect.types import Attr
from compiler.frontend import limits
from compiler.frontend.blocks import check_terminators, enter_symbols
from compiler.frontend.nesting import Nesting
from compiler.frontend.reporting import at, report
from compiler.frontend.tree import Block, Node, Unit
from compiler.frontend.verdicts import top_context
from compiler.frontend.walker import Walker
from compiler.syntax.parser import read_statement
from compiler.syntax.pieces import Piece, Pieces, Role
from compiler.syntax.statement import Statement
from compiler.syntax.terms import Vocabulary

_ARCH = re.compile(r'pto\.target_arch"?\s*=\s*"(\w+)"')
_LOCATION_ALIAS = re.compile(r"#[\w$.]+\s*=\s*loc\b")


class Program(NamedTuple):
    """The text between two `// -----` lines, or all of it."""

    span: Span
    arch: Arch
    top: Block
    aliases: dict[str, Node]
    units: list[Unit]  # what lies around the functions, and then each function
    diagnostics: list[Diagnostic]

    def location(self, node: Node) -> Location | None:
        """The node's `loc(...)`, with its aliases followed."""
        found, seen = node.statement.location, set()
        while (
            found and found.file is None and found.alias in self.aliases and found.alias not in seen
        ):
            seen.add(found.alias)
            target = self.aliases[found.alias or ""].statement.attributes.get("value")
            if not isinstance(target, Location):
                break
            found = replace(target, label=found.label or target.label)
        return found


class Document:
    """`arch` overrides what the text says. `previous` is used up: its functions move here."""

    def __init__(
        self, text: str, arch: Arch | None = None, previous: "Document | None" = None
    ) -> None:
        self.text = text
        self.programs: list[Program] = []
        self.refusal = limits.too_large() if len(text) > limits.MOST_BYTES else None
        self.pieces: Pieces = Pieces(
            "" if self.refusal else text, previous.pieces if previous else None
        )
        self.nesting = Nesting(self.pieces.items)
        self._reusable: dict[Hashable, Node] = previous._functions if previous else {}
        self._functions: dict[Hashable, Node] = {}
        depth, opener = self.nesting.deepest
        if depth > limits.MOST_NESTING:
            end = self.pieces.starts[opener + 1]
            message = f"regions nest {depth} deep; the limit is {limits.MOST_NESTING}"
            self.refusal = Diagnostic("limit-exceeded", message, Span(end - 1, end))
        if not self.refusal:
            self.programs = [self._program(chunk, arch) for chunk in self.nesting.chunks]
        if previous:
            outdated = [node.unit for node in self._reusable.values()]
            for unit in (*outdated, *(program.units[0] for program in previous.programs)):
                unit.release()
        self._reusable = {}

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """What parsing and verifying found, in the order of the text."""
        if self.refusal:
            return [self.refusal]
        return capped([found for program in self.programs for found in program.diagnostics])

    @property
    def obstacles(self) -> list[Diagnostic]:
        """Why the text cannot become IR, if it cannot: an error, or an op that was not read."""
        if errors(self.diagnostics):
            return self.diagnostics
        is_broken = any(unit.is_broken for program in self.programs for unit in program.units)
        return [replace(f, severity=Severity.ERROR) for f in self.diagnostics if is_broken]

    def nodes(self) -> Iterator[Node]:
        """Every statement, labels and aliases too, function by function."""
        return (n for program in self.programs for unit in program.units for n in unit.nodes)

    def program_at(self, offset: int) -> Program | None:
        return next((p for p in reversed(self.programs) if p.span.start <= offset), None)

    def _program(self, chunk: range, arch: Arch | None) -> Program:
        pieces, starts = self.pieces.items, self.pieces.starts
        span = Span(starts[chunk.start], starts[chunk.stop + 1])
        arch = arch or stated_arch(self.text, span) or Arch.A3
        outer = Unit(starts)
        program = Program(span, arch, Block(None), {}, [outer], [])
        self._units = program.units
        walker = Walker(outer, 0, pieces, self.nesting, _no_aliases(arch), self._function)
        index = chunk.start
        while index < chunk.stop:
            end = index
            while pieces[end].role is Role.ALIAS:
                end = self.nesting.after(end)
            if end > index:
                self._aliases(walker, program, range(index, end))
            else:
                end = self.nesting.after(index)
                walker.statements(index, end, [program.top], top_context(arch))
            index = end
        walker.scope.finish()
        _finish(program)
        return program

    def _aliases(self, walker: Walker, program: Program, run: range) -> None:
        pieces = self.pieces.items
        # Locations change the meaning of no statement, so editing one must not invalidate any.
        meaningful = [i for i in run if not _LOCATION_ALIAS.match(pieces[i].text, pieces[i].lead)]
        read: dict[int, Statement] = {}
        if meaningful:
            walker.vocabulary, statements = _with_aliases(
                walker.vocabulary, *(pieces[i] for i in meaningful)
            )
            read = dict(zip(meaningful, statements, strict=True))
        for index in run:
            statement = read.get(index) or read_statement(_no_aliases(program.arch), pieces[index])
            node = walker.node(statement, (index,), program.top)
            if statement.name and program.aliases.setdefault(statement.name, node) is not node:
                message = f"`{statement.name}` is already defined"
                walker.unit.diagnostics.append(at(node, "redefined-value", message))

    def _function(self, first: int, block: Block, context: Context, vocabulary: Vocabulary) -> Node:
        pieces, starts, end = self.pieces.items, self.pieces.starts, self.nesting.after(first)
        key = (context, vocabulary, self.nesting.repairs(first, end), *pieces[first:end])
        node = self._reusable.pop(key, None)
        if node is None:
            origin = starts[first]
            unit = Unit([start - origin for start in starts[first : end + 1]])
            walker = Walker(unit, first, pieces, self.nesting, vocabulary)
            node = walker.op(first, Block(None), context)
            walker.scope.finish()
        node.block, node.unit.offset = block, starts[first]
        self._functions[key] = node
        self._units.append(node.unit)
        return node


def stated_arch(text: str, span: Span) -> Arch | None:
    """The first `pto.target_arch`. Types depend on it, so it is needed before anything is read."""
    for found in _ARCH.finditer(text, *span):
        line = text[
            max(text.rfind("\n", 0, found.start()), found.start() - 1000, 0) : found.start()
        ]
        if "//" not in line:
            return ARCH_NAMES.get(found[1].lower())
    return None


def capped(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """In the order of the text, and no more than the limit; errors are the last to be cut."""
    ranked = sorted(diagnostics, key=lambda found: (found.severity != "error", found.span))
    kept, cut = ranked[: limits.MOST_DIAGNOSTICS], ranked[limits.MOST_DIAGNOSTICS :]
    if cut:
        message = f"{len(cut)} more findings are not shown; the limit is {len(kept)} for a file"
        kept.append(Diagnostic("limit-exceeded", message, cut[0].span, cut[0].severity))
    return sorted(kept, key=lambda found: found.span)


@lru_cache(maxsize=len(Arch))
def _no_aliases(arch: Arch) -> Vocabulary:
    return Vocabulary(arch, {})


@lru_cache(maxsize=64)
def _with_aliases(outer: Vocabulary, *pieces: Piece) -> tuple[Vocabulary, list[Statement]]:
    aliases: dict[str, Attr | None] = dict(outer.aliases)
    statements = []
    for piece in pieces:
        # Each sees only those before it, so no two may share a vocabulary and its cache.
        statements.append(read_statement(Vocabulary(outer.arch, aliases), piece))
        aliases.setdefault(statements[-1].name, statements[-1].attributes.get("value"))
    return Vocabulary(outer.arch, aliases), statements


def _finish(program: Program) -> None:
    """Run the checks that span functions, and gather all findings."""
    modules = (node for node in program.units[0].nodes if node.name == "builtin.module")
    for block in (program.top, *(b for node in modules for blocks in node.regions for b in blocks)):
        program.diagnostics.extend(enter_symbols(block))
    is_whole = not program.units[0].is_broken
    for unit in program.units:
        if unit.place_diagnostics is None or unit.looks_outside:
            unit.place_diagnostics = [] if unit.is_broken else list(_place_diagnostics(unit))
        found = unit.diagnostics + unit.place_diagnostics * (is_whole or not unit.looks_outside)
        for node in unit.location_aliases:
            alias = node.statement.location and node.statement.location.alias
            if alias not in program.aliases:
                message = f"the location `{alias}` is not defined"
                found.append(at(node, "undefined-value", message, node.statement.location_span))
        program.diagnostics.extend(diagnostic.shifted(unit.offset) for diagnostic in found)


def _place_diagnostics(unit: Unit) -> Iterator[Diagnostic]:
    for node in unit.placed:
        try:
            found = list(check_terminators(node)) if node.regions else []
            for rule in node.op.spec.place_rules:
                found = found or [report(fault, node) for fault in rule(node)]
        except UnknownError:
            continue
        yield from found
