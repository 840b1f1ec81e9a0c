"""A program as it is written: statements in their regions, with every name resolved.

Positions are counted from the start of a `Unit`, which is one function or what lies around the
functions. A function that only moved keeps its tree, and gets a new `offset`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from itertools import chain

from compiler.diagnostics import Diagnostic, Span
from compiler.dialect.interfaces.flow import Flow
from compiler.dialect.interfaces.views import Rebinds, ViewLike
from compiler.dialect.site import Context, Fact, Site, UnknownError
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Type
from compiler.syntax.chunks import Chunk, starts_of
from compiler.syntax.statement import Mention, Statement


class Unit:
    """The tree of one function, or of what lies around the functions. It is cached as a whole."""

    def __init__(self, chunks: Sequence[Chunk], starts: Sequence[int] | None = None) -> None:
        """Give `starts` where the offsets of the chunks are known already."""
        self.offset = 0
        self.nodes: list[Node] = []  # in written order
        self.revision = 0  # counts the times that it was patched
        self._clear(chunks, starts)

    def _clear(self, chunks: Sequence[Chunk], starts: Sequence[int] | None = None) -> None:
        self.chunks = chunks
        self.starts = starts or starts_of(chunks)
        self.diagnostics: list[Diagnostic] = []
        self.troubled: set[Node] = set()  # those with a finding, or an operand that was not visible
        self.is_broken = False  # something could not be read, so the whole cannot be judged
        self.place_diagnostics: list[Diagnostic] | None = None
        self.looks_outside = False  # its place rules read other functions

    def restart(self, chunks: Sequence[Chunk]) -> None:
        """Keep the nodes for these chunks, and forget all that was found out about them."""
        self.revision += 1
        self._clear(chunks)
        for derived in ("location_aliases", "ops_by_spec", "uses"):
            vars(self).pop(derived, None)

    def shift_chunks(self, replaced: range, growth: int) -> None:
        """Renumber what follows some chunks of one block, which are now so many more."""
        start, stop = replaced.start, replaced.stop
        for node in self.nodes:
            if node.parts[-1] >= stop:
                node.parts = [part + growth if part >= stop else part for part in node.parts]
                for block in chain.from_iterable(node.regions) if node.regions else ():
                    if (own := block.chunks).stop >= stop:
                        first = own.start + growth if own.start > start else own.start
                        block.chunks = range(first, own.stop + growth)
        vars(self).pop("by_chunk", None)

    def release(self) -> None:
        """Break the tree's cycles, so that it is freed now and not in a pause of the collector."""
        for node in self.nodes:
            for blocks in node.regions:
                for block in blocks:
                    block.ops, block.arguments, block.symbols, block.label = [], [], {}, None
            node.results = node.regions = node.successors = ()
        vars(self).clear()

    @cached_property
    def location_aliases(self) -> list[tuple["Node", str, Span | None]]:
        """Each `loc(#name)`: its node, that name, and its span in the statement."""
        return [
            (node, location.alias, node.statement.location_span)
            for node in self.nodes
            if (location := node.statement.location) and location.alias
        ]

    @cached_property
    def value_names(self) -> frozenset[str]:
        """The names of all the unit's values, visible or not."""
        return frozenset(value.name for node in self.nodes for value in node.defined()) - {""}

    @cached_property
    def by_chunk(self) -> dict[int, "Node"]:
        return {part: node for node in self.nodes for part in node.parts}

    @cached_property
    def ops_by_spec(self) -> dict[OpSpec, list["Node"]]:
        found: dict[OpSpec, list[Node]] = {}
        for node in self.nodes:
            if spec := node.statement.spec:
                found.setdefault(spec, []).append(node)
        return found

    @cached_property
    def uses(self) -> dict["Definition", list["Use"]]:
        found: dict[Definition, list[Use]] = {}
        for node in self.nodes:
            for definition, mention in zip(node.operands, node.statement.operands, strict=True):
                if definition:
                    found.setdefault(definition, []).append((node, mention))
        return found


class Definition:
    """A value. `node` names it: its op, or the owner or the label of its block."""

    __slots__ = ("block", "fact", "mention", "node")

    def __init__(self, fact: Fact, mention: Mention, node: "Node", block: "Block") -> None:
        self.fact = fact
        self.mention = mention
        self.node = node
        self.block = block

    @property
    def name(self) -> str:
        return self.mention.name

    @property
    def span(self) -> Span:
        return self.node.locate(self.mention.span)

    @property
    def is_argument(self) -> bool:
        return self in self.block.arguments

    @property
    def uses(self) -> Sequence["Use"]:
        return self.node.unit.uses.get(self, ())


Use = tuple["Node", Mention]


class Block:
    """The statements of one block, with its label and its arguments."""

    __slots__ = ("arguments", "chunks", "context", "label", "ops", "owner", "symbols")

    def __init__(self, owner: "Node | None", context: Context) -> None:
        self.owner = owner
        self.context = context  # what the rules of its ops may know of their surroundings
        self.label: Node | None = None
        self.arguments: list[Definition] = []
        self.ops: list[Node] = []
        self.symbols: dict[str, Node] = {}
        self.chunks = range(0)  # within the owner's unit; empty for `{}`

    @property
    def argument_types(self) -> Sequence[Type]:
        return [argument.fact.type for argument in self.arguments]

    def named(self, *names: str) -> Iterator["Node"]:
        for node in self.ops:
            if node.name in names:
                yield node
            if node.regions:
                yield from node.named(*names)

    def walk(self) -> Iterator["Node"]:
        for node in self.ops:
            yield node
            if node.regions:
                yield from node.walk()


class Node:
    """One statement in its place."""

    __slots__ = (
        "block",
        "operands",
        "parts",
        "regions",
        "results",
        "site",
        "statement",
        "successors",
        "unit",
    )

    def __init__(
        self, statement: Statement, unit: Unit, parts: Sequence[int], block: Block
    ) -> None:
        self.statement = statement
        self.unit = unit
        self.parts = parts  # its own chunks, within the unit
        self.block = block
        self.operands: list[Definition | None] = []  # None where the name is not defined
        self.site: Site | None = None  # None where it is broken, or no op
        self.results: Sequence[Definition] = ()
        self.regions: Sequence[Sequence[Block]] = ()  # in declared order
        self.successors: Sequence[Block] = ()

    # Findings, whose spans count from the start of the unit

    def report(self, *found: Diagnostic) -> None:
        self.unit.troubled.add(self)
        self.unit.diagnostics += found

    def report_break(self, *found: Diagnostic) -> None:
        """Reports a fault that keeps the unit from being checked as a whole."""
        self.report(*found)
        self.unit.is_broken = True

    # Positions

    def in_unit(self, span: Span) -> Span:
        """A span of its statement, counted from the start of the unit."""
        starts, parts = self.unit.starts, self.parts
        if len(parts) == 1:
            return span.shifted(starts[parts[0]])

        def place(offset: int, is_end: bool) -> int:
            for part in parts[:-1]:
                length = starts[part + 1] - starts[part]
                if offset < length + is_end:
                    return starts[part] + offset
                offset -= length
            return starts[parts[-1]] + offset

        return Span(place(span.start, False), place(span.end, True))

    def locate(self, span: Span) -> Span:
        """A span of its statement, counted from the start of the text."""
        return self.in_unit(span).shifted(self.unit.offset)

    def relative(self, offset: int) -> int | None:
        """The reverse of `locate`, for an offset in its own text."""
        starts, before = self.unit.starts, 0
        offset -= self.unit.offset
        for part in self.parts:
            if starts[part] <= offset <= starts[part + 1]:
                return before + offset - starts[part]
            before += starts[part + 1] - starts[part]
        return None

    @property
    def span(self) -> Span:
        """The statement from its first word to its last, regions included."""
        return self.locate(self.statement.span)

    @property
    def head_span(self) -> Span:
        """The statement from its first word up to its first region."""
        starts, first, (start, end) = self.unit.starts, self.parts[0], self.statement.span
        length, offset = starts[first + 1] - starts[first], starts[first] + self.unit.offset
        return Span(offset + start, offset + min(end, length))

    @property
    def name_span(self) -> Span:
        return self.locate(self.statement.name_span)

    # Structure

    @property
    def name(self) -> str:
        """The op's full name."""
        spec = self.statement.spec
        return spec.name if spec else self.statement.name

    @property
    def symbol(self) -> str | None:
        found = self.statement.attributes.get("sym_name")
        return str(found.plain) if found else None

    @property
    def is_isolated(self) -> bool:
        """Whether its regions see no value from outside."""
        return self.statement.spec is not None and self.statement.spec.is_isolated

    @property
    def is_function(self) -> bool:
        return self.statement.spec is not None and self.statement.spec.is_function

    @property
    def is_module(self) -> bool:
        return self.statement.spec is not None and self.statement.spec.is_module

    @property
    def is_call(self) -> bool:
        return self.statement.spec is not None and self.statement.spec.is_call

    @property
    def flow(self) -> Flow | None:
        return self.statement.spec.flow if self.statement.spec else None

    @property
    def view(self) -> ViewLike | None:
        return self.statement.spec.view if self.statement.spec else None

    @property
    def allocates_tile(self) -> bool:
        return self.statement.spec is not None and self.statement.spec.allocates_tile

    @property
    def resizes_tile(self) -> bool:
        view = self.view
        return isinstance(view, Rebinds) and not view.address and not view.queue

    @property
    def op(self) -> Site:
        if self.site is None or self.site.faults:
            raise UnknownError
        return self.site

    @property
    def parent(self) -> "Node | None":
        return self.block.owner

    @property
    def function(self) -> "Node":
        root = self.unit.nodes[0]
        if root.is_function:
            return root
        return next(node for node in (self, *self.ancestors()) if node.is_function)

    @property
    def spec(self) -> OpSpec | None:
        return self.statement.spec

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        for blocks in self.regions:
            for block in blocks:
                yield from block.walk()

    def named(self, *names: str) -> Iterator["Node"]:
        if self is not self.unit.nodes[0] or not self.is_function:
            return (n for blocks in self.regions for block in blocks for n in block.named(*names))
        found = (nodes for spec, nodes in self.unit.ops_by_spec.items() if spec.name in names)
        return (n for n in merge(*found, key=lambda node: node.parts[0]) if n is not self)

    def defined(self) -> list[Definition]:
        """The node's results, and the block arguments that its own text names."""
        if self.block.label is self:
            return self.block.arguments
        arguments = (value for region in self.regions for b in region for value in b.arguments)
        return [*self.results, *(value for value in arguments if value.node is self)]

    def definitions(self, role: str) -> Sequence[Definition | None]:
        """The operands or results of that name."""
        is_result, start, end = self.statement.layout.get(role, (False, 0, 0))
        return (self.results if is_result else self.operands)[start:end]

    def users(self, result: str) -> Sequence["Node"]:
        return [node for value in self.definitions(result) if value for node, _ in value.uses]

    def module_bodies(self) -> Iterator[Block]:
        self.unit.looks_outside = True
        blocks = (node.block for node in (self, *self.ancestors()))
        return (b for b in blocks if b.owner is None or b.owner.is_module)

    def symbol_table(self) -> dict[str, "Node"]:
        """The functions and modules in the nearest module."""
        return next(self.module_bodies()).symbols

    def lookup(self, symbol: str) -> "Node | None":
        return self.symbol_table().get(symbol)

    def symbols(self) -> Iterable[str]:
        return self.symbol_table()
