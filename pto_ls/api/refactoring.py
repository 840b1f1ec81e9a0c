"""The editor's refactorings. Each gives the new text, or raises `RefactoringError`."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from compiler.diagnostics import apply_edits
from compiler.dialect.types import TileType
from compiler.frontend.tree import Node
from pto_ls.analysis.checks.reading import Reading, read
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.api.calls import Source, checked_settings, text_of
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pto_ls.analysis.refactorings.catalog import Refactorings


def change_tile(source: Source, tile: str, to: str, *, kernel: str | None = None) -> str:
    """Gives the tile of that name the shape or element type `to`: "32x64", "f16" or "32x64xf16"."""
    reading, name = _reading(source), f"%{tile.removeprefix('%')}"
    refactorings = _refactorings(reading)
    nodes = (node for function in _functions(reading, kernel) for node in function.unit.nodes)
    values = (value for node in nodes for value in node.defined() if value.name == name)
    tiles = [value for value in values if isinstance(value.fact.type, TileType)]
    if len(tiles) != 1:
        hint = "; choose a function with `kernel`, or rename one" if tiles else ""
        raise RefactoringError(f"{len(tiles) or 'no'} tiles are called `{name}`{hint}")
    return apply_edits(reading.document.text, refactorings.change_tile(tiles[0], to))


def place_tiles(source: Source, *, kernel: str | None = None) -> str:
    """Gives new addresses to the level3 tiles of one function, or of all."""
    reading = _reading(source)
    edits = _refactorings(reading).place_tiles(_functions(reading, kernel))
    return apply_edits(reading.document.text, edits)


def name_types(source: Source) -> str:
    """Names each tile or view type that is written more than once, as an alias."""
    reading = _reading(source)
    return apply_edits(reading.document.text, _refactorings(reading).name_types())


def expand_aliases(source: Source) -> str:
    """Writes out every type alias."""
    reading = _reading(source)
    return apply_edits(reading.document.text, _refactorings(reading).expand_aliases())


def _reading(source: Source) -> Reading:
    """The source with the options that `check` would choose for it."""
    layers = [Layer("the call", checked_settings(source, None, arch=None))]
    if isinstance(source, PathLike):
        try:
            layers += Configurations().layers_for(Path(source))
        except UsageError as error:
            raise ValueError(str(error)) from None
    return read(text_of(source), layers)


def _refactorings(reading: Reading) -> "Refactorings":
    from pto_ls.analysis.refactorings.catalog import Refactorings

    return Refactorings(reading)


def _functions(reading: Reading, name: str | None) -> list[Node]:
    nodes = (node for node in reading.document.nodes() if node.is_function and any(node.regions))
    found = [node for node in nodes if name in (None, node.symbol)]
    if name and not found:
        raise RefactoringError(f"there is no function `{name}`")
    return found
