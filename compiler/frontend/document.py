"""Reads and verifies a whole text. Given the previous version, it redoes only what changed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from compiler.chip import Arch
from compiler.diagnostics import Diagnostic, Severity, Span, errors
from compiler.dialect.attributes import Location
from compiler.frontend import limits
from compiler.frontend.aliases import extended
from compiler.frontend.functions import Functions
from compiler.frontend.mending import mended
from compiler.frontend.nesting import Nesting
from compiler.frontend.other_languages import other_language
from compiler.frontend.reporting import at
from compiler.frontend.tree import Block, Node, Unit
from compiler.frontend.verification import top_context
from compiler.frontend.walker import Walker
from compiler.frontend.whole_program import all_findings
from compiler.syntax.blobs import blobs_in
from compiler.syntax.chunks import Chunk, Chunks, Role
from compiler.syntax.parser import read_statement
from compiler.syntax.statement import Statement
from compiler.syntax.terms import Vocabulary
from compiler.targets import ARCH_NAMES, DEFAULT_ARCH
from compiler.versions import Version

PROGRAM_DIVIDER = "\n// -----\n"
_ARCH = re.compile(r'pto\.target_arch"?\s*=\s*"(\w+)"')
_LONGEST_COMMENT = 1000  # that is looked for; a whole file may stand on one line
_LOCATION_ALIAS = re.compile(r"#[\w$.]+\s*=\s*loc\b")

# For each run of alias definitions and what precedes it: what follows it, and its statements.
_AliasRuns = dict[tuple[Vocabulary, tuple[Chunk, ...]], tuple[Vocabulary, list[Statement]]]


class Program(NamedTuple):
    """The text between two `// -----` lines, or all of it."""

    span: Span
    arch: Arch
    top: Block
    aliases: dict[str, Node]
    units: list[Unit]  # what lies around the functions, and then each function
    diagnostics: list[Diagnostic]
    is_dump: bool  # it stands under an `IR Dump` heading

    @property
    def is_excerpt(self) -> bool:
        """Whether it is a dump without its module, so that what it refers to is not all here."""
        return self.is_dump and bool(self.top.ops) and not self.top.ops[0].is_module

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
    """`arch` overrides what the text says, for all programs or for each in turn.

    `previous` is used up: its functions move here.
    With a `version`, only what that release of ptoas has is accepted.
    """

    def __init__(
        self,
        text: str,
        arch: Arch | Sequence[Arch | None] | None = None,
        previous: "Document | None" = None,
        version: Version | None = None,
    ) -> None:
        self.text = text
        self.version = version
        self.programs: list[Program] = []
        self.refusal = limits.too_large() if len(text) > limits.MOST_BYTES else other_language(text)
        self._cut: Chunks = Chunks(
            "" if self.refusal else text, previous._cut if previous else None
        )
        self.chunks, self.nesting = self._cut, Nesting(self._cut.items)
        self.is_balanced = self.nesting.is_balanced  # otherwise its regions are partly a guess
        if not self.is_balanced:
            self.chunks = self._cut.regrouped(mended(self._cut.items, self.nesting.programs))
            self.nesting = Nesting(self.chunks.items)
        self._alias_runs: _AliasRuns = {}
        self._earlier_alias_runs: _AliasRuns = previous._alias_runs if previous else {}
        self._functions: Functions = Functions(
            self.chunks, self.nesting, previous._functions if previous else None
        )
        depth, opener = self.nesting.deepest
        if depth > limits.MOST_NESTING:
            end = self.chunks.starts[opener + 1]
            message = f"regions nest {depth} deep; the limit is {limits.MOST_NESTING}"
            self.refusal = Diagnostic("limit-exceeded", message, Span(end - 1, end))
        if not self.refusal:
            arches = repeat(arch) if isinstance(arch, Arch) else chain(arch or (), repeat(None))
            self.programs = list(map(self._program, self.nesting.programs, arches))
        self._functions.release_outdated()
        self._earlier_alias_runs = {}
        for program in previous.programs if previous else ():
            program.units[0].release()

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

    def outer_nodes(self) -> Iterator[Node]:
        """The statements around the functions: aliases, modules, declarations."""
        return (node for program in self.programs for node in program.units[0].nodes)

    def program_at(self, offset: int) -> Program | None:
        return next((p for p in reversed(self.programs) if p.span.start <= offset), None)

    def _program(self, extent: range, arch: Arch | None) -> Program:
        chunks, starts = self.chunks.items, self.chunks.starts
        span = Span(starts[extent.start], starts[extent.stop + 1])
        is_dump = extent.start > 0 and chunks[extent.start - 1].is_dump_heading
        arch = (
            arch or stated_arch(self.text, span) or (self._dumped_arch if is_dump else DEFAULT_ARCH)
        )
        top = Block(None, top_context(arch, self.version))
        program = Program(span, arch, top, {}, [Unit(chunks, starts)], [], is_dump)

        def read_function(first: int, block: Block, vocabulary: Vocabulary) -> Node:
            node = self._functions.read(first, block, vocabulary)
            program.units.append(node.unit)
            return node

        vocabulary = _no_aliases(arch, *self.nesting.resources.get(extent.start, ()))
        walker = Walker(program.units[0], 0, self.nesting, vocabulary, read_function)
        index = extent.start
        while index < extent.stop:
            end = index
            while chunks[end].role is Role.ALIAS:
                end = self.nesting.after(end)
            if end > index:
                self._aliases(walker, program, range(index, end))
            else:
                end = self.nesting.after(index)
                walker.statements(index, end, [top])
            index = end
        walker.scope.finish()
        found = all_findings(top, program.units, program.aliases, program.is_excerpt)
        program.diagnostics.extend(found)
        return program

    @cached_property
    def _dumped_arch(self) -> Arch:
        """A function that is dumped without its module is for the arch of the other dumps."""
        return stated_arch(self.text, Span(0, len(self.text))) or DEFAULT_ARCH

    def _aliases(self, walker: Walker, program: Program, run: range) -> None:
        chunks = self.chunks.items
        # Locations change the meaning of no statement, so editing one must not invalidate any.
        meaningful = [i for i in run if not _LOCATION_ALIAS.match(chunks[i].text, chunks[i].lead)]
        read: dict[int, Statement] = {}
        if meaningful:
            key = walker.vocabulary, tuple(chunks[i] for i in meaningful)
            self._alias_runs[key] = self._earlier_alias_runs.get(key) or _with_aliases(*key)
            walker.vocabulary, statements = self._alias_runs[key]
            read = dict(zip(meaningful, statements, strict=True))
        for index in run:
            statement = read.get(index) or read_statement(_no_aliases(program.arch), chunks[index])
            node = walker.node(statement, (index,), program.top)
            first = program.aliases.setdefault(statement.name, node) if statement.name else node
            # A tool's output follows its last dump with no heading, and has the aliases again.
            if first is not node and not program.is_dump:
                message = f"`{statement.name}` is already defined"
                node.report(at(node, "redefined-value", message))


def stated_arch(text: str, span: Span) -> Arch | None:
    """The first `pto.target_arch`. Types depend on it, so it is needed before anything is read."""
    for found in _ARCH.finditer(text, *span):
        before = text[max(found.start() - _LONGEST_COMMENT, 0) : found.start()]
        if "//" not in before.rpartition("\n")[2]:
            return ARCH_NAMES.get(found[1].lower())
    return None


def capped(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sorts diagnostics by position and cuts them to the limit, where errors go last."""
    ranked = sorted(diagnostics, key=lambda found: (found.severity != "error", found.span))
    kept, cut = ranked[: limits.MOST_DIAGNOSTICS], ranked[limits.MOST_DIAGNOSTICS :]
    if cut:
        message = f"{len(cut)} more findings are not shown; the limit is {len(kept)} for a file"
        kept.append(Diagnostic("limit-exceeded", message, cut[0].span, cut[0].severity))
    return sorted(kept, key=lambda found: found.span)


@lru_cache(maxsize=64)
def _no_aliases(arch: Arch, *sections: Chunk) -> Vocabulary:
    blobs = {name: data for section in sections for name, data in blobs_in(section.text).items()}
    return Vocabulary(arch, {}, blobs)


@lru_cache(maxsize=64)
def _with_aliases(outer: Vocabulary, chunks: Sequence[Chunk]) -> tuple[Vocabulary, list[Statement]]:
    vocabulary, statements = outer, []
    for chunk in chunks:
        statement = read_statement(vocabulary, chunk)
        aliases = extended(vocabulary.aliases, statement.name, statement.attributes.get("value"))
        vocabulary = Vocabulary(outer.arch, aliases, outer.resources)
        statements.append(statement)
    return vocabulary, statements
