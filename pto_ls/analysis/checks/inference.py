"""The options that a file asks for by itself: in a `// RUN:` line, or by what it holds."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache

from compiler.chip import Pipe
from compiler.dialect.interfaces.back_ends import EitherBackEnd, ForChipsWithoutRegisters, VptoOnly
from compiler.dialect.interfaces.signals import BufferLock, PipeFlag
from compiler.dialect.interfaces.views import Rebinds
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr, TileType
from compiler.frontend.document import Program, stated_arch
from compiler.frontend.tree import Node, Unit
from compiler.targets import VPTO_ARCH
from pto_ls.configuration import Layer
from pto_ls.flags import Settings, UsageError, parse_flags

_RUN_LINE = re.compile(r"// RUN:(?:(?!// RUN:).)*?\bptoas\b((?:\\\r?\n\s*// RUN:|[^\n|])*)")


def from_run_line(text: str) -> Iterator[Layer]:
    if (found := _RUN_LINE.search(text)) and (settings := _run_settings(found[1])):
        yield Layer("the RUN line", settings)


@lru_cache(maxsize=64)
def _run_settings(command: str) -> Settings:
    try:
        return parse_flags(re.sub(r"\\\s*// RUN:", " ", command).split()).settings
    except UsageError:  # a comment is being typed, or tests a bad flag on purpose
        return {}


def from_content(text: str, program: Program) -> Iterator[Layer]:
    """What one program of the text asks for."""
    units = program.units
    by_spec = (pair for unit in units for pair in unit.ops_by_spec.items())
    specs = {
        spec: node for spec, nodes in by_spec if (node := next(filter(_is_meant, nodes), None))
    }
    if "pto.backend" in module_attributes(program):
        yield Layer("pto.backend", {"backend": None})
    if any(map(_needs_vpto, specs)):
        arch: Settings = {} if stated_arch(text, program.span) else _vpto_arch(specs)
        yield Layer("its VPTO or VMI ops", {"backend": "vpto", **arch})
    if places_tiles(units):
        yield Layer("its tiles' addresses", {"level": "level3"})
    if any(map(_is_tile_instruction, specs, specs.values())) and not has_own_flags(specs):
        yield Layer("the absence of flags", {"sync": "insert"})


def _is_meant(node: Node) -> bool:
    """Whether a statement is surely its op: a misspelt or half-typed name is only a guess."""
    statement = node.statement
    return not statement.is_broken or (statement.name == node.name and bool(statement.operands))


def places_tiles(units: Iterable[Unit]) -> bool:
    by_spec = (pair for unit in units for pair in unit.ops_by_spec.items())
    placers = (nodes for spec, nodes in by_spec if spec.allocates_tile or _assigns_address(spec))
    return any(node.statement.mentions("addr") for nodes in placers for node in nodes)


def _assigns_address(spec: OpSpec) -> bool:
    return isinstance(spec.view, Rebinds) and spec.view.address is not None


def has_own_flags(specs: Iterable[OpSpec]) -> bool:
    """A kernel that moves tiles by hand counts too, since flags cannot be inserted into it."""
    return any(_orders_pipes(spec) or _assigns_address(spec) for spec in specs)


def _orders_pipes(spec: OpSpec) -> bool:
    takes_lock = isinstance(spec.sync, BufferLock) and spec.sync.is_first
    return takes_lock or isinstance(spec.sync, PipeFlag)


def module_attributes(program: Program) -> dict[str, Attr]:
    outer = program.units[0].nodes
    return {key: value for node in outer for key, value in node.statement.attributes.items()}


def _vpto_arch(specs: Collection[OpSpec]) -> Settings:
    """VPTO is for A5, but for the `pto.ub` ops of A2/A3."""
    is_older = any(spec.has_fact(ForChipsWithoutRegisters) for spec in specs)
    return {} if is_older else {"arch": VPTO_ARCH.name}


@cache
def _needs_vpto(spec: OpSpec) -> bool:
    if spec.level == "tile":
        return spec.has_fact(VptoOnly)
    return spec.level in ("vpto", "vmi") and not spec.has_fact(EitherBackEnd)


def _is_tile_instruction(spec: OpSpec, node: Node) -> bool:
    """Scalar accesses and signals have a pipe too, but touch no tile."""
    if spec.level != "tile" or spec.pipe is not Pipe.S:
        return spec.level == "tile" and bool(spec.pipe)
    return any(value and isinstance(value.fact.type, TileType) for value in node.operands)
