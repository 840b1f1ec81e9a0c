"""Each refactoring as one call that gives its edits, once the checker has seen their result."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from compiler.diagnostics import Diagnostic, Edit, Severity, apply_edits, errors
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op
from compiler.dialect.types import SCALAR_NAMES, Scalar, element_of, scalar
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.pipeline.manager import Observer
from pto_ls.analysis.checks.checking import verifier_findings
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.checks.reading import Reading, chips_of
from pto_ls.analysis.refactorings import RefactoringError, expand_aliases, name_types, offers
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.place_tiles import place_tiles
from pto_ls.analysis.refactorings.reshape_tile import reshape_tile
from pto_ls.analysis.refactorings.retype_tile import retype_tile
from pto_ls.analysis.refactorings.tile_flow import TileFlow, size_of
from pto_ls.analysis.text.places import node_at

_WANTED_TILE = re.compile(r"(?:([1-9]\d{0,8})x([1-9]\d{0,8})(?:x(?=.)|$))?([a-z]\w*)?")


class Refactorings:
    """Each method gives edits of the reading's text, or raises `RefactoringError`."""

    def __init__(self, reading: Reading, *observers: Observer) -> None:
        self._reading, self._document, self._observers = reading, reading.document, observers
        if faults := errors(verifier_findings(self._document)):
            raise RefactoringError(f"the file has an error to fix first: {faults[0].message}")

    def at(self, name: str, offset: int, wanted: str = "") -> list[Edit]:
        """One of `offers.REFACTORINGS`, for the tile or the function at an offset."""
        if name == offers.NAME_TYPES.name:
            return self.name_types()
        if name == offers.EXPAND_ALIASES.name:
            return self.expand_aliases()
        if name == offers.CHANGE_TILE.name:
            if not (tile := offers.tile_at(self._document, offset)):
                raise RefactoringError("there is no tile at this position")
            return self.change_tile(tile, wanted)
        if not (node := node_at(self._document, offset)):
            raise RefactoringError("there is no function at this position")
        return self.place_tiles([_function_of(node)])

    def change_tile(self, tile: Definition, wanted: str) -> list[Edit]:
        """`wanted` is a shape, an element type or both: `32x64`, `f16` or `32x64xf16`."""
        shape, element = _parsed(wanted)
        before = self._findings(self._document)
        draft, flow = self._draft(_function_of(tile.node), before)
        value = draft.values[tile]
        reshape_tile(draft, flow, value, shape or tile_type(value).shape)
        sizes = {each: size_of(each, draft.arch) for each in flow.bytes}
        retype_tile(draft, flow, value, element or element_of(value.type))
        # A tile of another element size may no longer be converted in place.
        retyped = [each for each, size in sizes.items() if size_of(each, draft.arch) != size]
        grown = [each for each, size in sizes.items() if size > len(flow.bytes[each])]
        place_tiles(draft, flow, [*grown, *retyped])
        return self._checked(draft.edits(), before)

    def place_tiles(self, functions: Sequence[Node]) -> list[Edit]:
        before = self._findings(self._document)
        drafts = [self._draft(function, before) for function in functions]
        if not any(flow.bytes for _, flow in drafts):
            raise RefactoringError("no tile has an `addr`; below level3 the compiler places them")
        for draft, flow in drafts:
            place_tiles(draft, flow, flow.bytes)
        return self._checked([edit for draft, _ in drafts for edit in draft.edits()], before)

    def name_types(self) -> list[Edit]:
        parts = (program for program in self._document.programs if program.top.ops)
        return self._verified([e for p in parts for e in name_types.name_types(self._document, p)])

    def expand_aliases(self) -> list[Edit]:
        document, expand = self._document, expand_aliases.expand_aliases
        return self._verified([e for part in document.programs for e in expand(document, part)])

    def _draft(self, function: Node, findings: Sequence[Diagnostic]) -> tuple[Draft, TileFlow]:
        program = self._document.program_at(function.span.start)
        assert program
        draft = Draft(self._document, program, function)
        return draft, TileFlow(draft, list(_clashes(draft, findings)))

    def _findings(self, document: Document) -> list[Diagnostic]:
        """All that the checker finds, also where a setting or a comment silences it."""
        late = PipelineStage().run(document, self._reading.options, *self._observers).findings
        return [f for f in (*verifier_findings(document), *late) if f.severity is not Severity.HINT]

    def _edited(self, edits: Sequence[Edit]) -> Document:
        text, chips = apply_edits(self._document.text, edits), chips_of(self._reading.options)
        return Document(text, chips, version=self._document.version)

    def _checked(self, edits: list[Edit], before: Sequence[Diagnostic]) -> list[Edit]:
        _refuse_news(before, self._findings(self._edited(edits)))
        return edits

    def _verified(self, edits: list[Edit]) -> list[Edit]:
        """As `_checked`, for edits that leave the IR as it is."""
        _refuse_news(verifier_findings(self._document), verifier_findings(self._edited(edits)))
        return sorted(edits, key=lambda edit: edit.span)


def _refuse_news(before: Sequence[Diagnostic], after: Sequence[Diagnostic]) -> None:
    added = Counter((f.code, f.severity) for f in after)
    added -= Counter((f.code, f.severity) for f in before)
    for found in after:
        if (found.code, found.severity) in added:
            raise RefactoringError(f"the result would have a new `{found.code}`: {found.message}")


def _clashes(draft: Draft, findings: Sequence[Diagnostic]) -> Iterator[tuple[Op, Op]]:
    """Each op that overwrites live data, with the op that still needs it."""
    ops = {op.origin.span: op for op in draft.function.nested()}
    for found in findings:
        is_clash = found.code == "live-data-overwritten" and found.span in ops
        if is_clash and (reader := ops.get(found.related[-1].span)):
            yield ops[found.span], reader


def _function_of(node: Node) -> Node:
    for outer in (node, *node.ancestors()):
        if outer.is_function and any(outer.regions):
            return outer
    raise RefactoringError("this is in no function with a body")


def _parsed(wanted: str) -> tuple[tuple[int, int] | None, Scalar | None]:
    found = _WANTED_TILE.fullmatch(wanted.replace(" ", ""))
    element = scalar(found[3]) if found and found[3] in SCALAR_NAMES else None
    if not found or not found[0] or (found[3] and not element):
        raise RefactoringError(f"{wanted!r:.40} is not like `32x64`, `f16` or `32x64xf16`")
    return (int(found[1]), int(found[2])) if found[1] else None, element
