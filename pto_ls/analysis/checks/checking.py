"""Everything that is reported about a document, for `--check`, the editor and the Python API."""

import re
import traceback
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Literal

from compiler.diagnostics import Diagnostic, Severity, SourcePlace, Span
from compiler.frontend.document import Document, Program, capped
from compiler.frontend.other_languages import HUGIN_PROJECT, is_hugin_project
from compiler.frontend.tree import Node
from compiler.pipeline.options import Options
from pto_ls.analysis.fixes import fixers_for
from pto_ls.analysis.text.places import node_at, owner_of_chunk
from pto_ls.configuration import selects
from pto_ls.flags import Settings

Stage = Literal["verify", "pipeline"]
IGNORE_COMMENT = re.compile(r"pto-ls:[ ]*ignore\[([\w\s,*-]*)\]")
_UNSILENCEABLE = ("internal-error", "limit-exceeded")


def check(
    document: Document,
    options: Options | Sequence[Options],
    stage: Stage = "pipeline",
    settings: Settings | None = None,
) -> list[Diagnostic]:
    return presented(document, raw_findings(document, options, stage), settings or {})


def raw_findings(
    document: Document, options: Options | Sequence[Options], stage: Stage
) -> list[Diagnostic]:
    """Every finding, before any is filtered out or cut off."""
    found = verifier_findings(document)
    if stage == "pipeline":
        from pto_ls.analysis.checks.pipeline_stage import PipelineStage

        found = [*found, *PipelineStage().run(document, options).findings]
    return found


def verifier_findings(document: Document) -> list[Diagnostic]:
    """All that parsing and verifying found; `Document.diagnostics` stops at the limit."""
    if document.refusal:
        return [document.refusal]
    return [found for program in document.programs for found in program.diagnostics]


def presented(
    document: Document, found: Sequence[Diagnostic], settings: Settings
) -> list[Diagnostic]:
    """Findings as the user sees them: filtered, with fixes, and with their Python lines."""
    return [amended(document, finding) for finding in capped(wanted(document, found, settings))]


def wanted(document: Document, found: Sequence[Diagnostic], settings: Settings) -> list[Diagnostic]:
    """The findings that neither the settings nor a comment silence."""
    if is_hugin_project(document.text):
        message = f"{HUGIN_PROJECT}; it is not checked"
        return [Diagnostic("not-a-kernel", message, Span(0, 0), Severity.INFORMATION)]
    if not found:  # as after most keys; finding the comments takes a search of the whole text
        return []
    silenced = _Silenced(document)
    select, ignore = settings.get("select"), settings.get("ignore", ())

    def is_wanted(finding: Diagnostic) -> bool:
        def is_among(prefixes: Iterable[str]) -> bool:
            return any(selects(prefix, finding.code) for prefix in prefixes)

        is_ignored = is_among(ignore) or is_among(silenced.at(finding.span.start))
        is_selected = select is None or is_among(select)
        return finding.code in _UNSILENCEABLE or (is_selected and not is_ignored)

    return list(filter(is_wanted, found))


def amended(document: Document, found: Diagnostic) -> Diagnostic:
    node, program = node_at(document, found.span.start), document.program_at(found.span.start)
    if node is None or program is None:
        return found
    for fixer in fixers_for(found.code):
        found = fixer(document, node, found)
    if origin := origin_of(program, node):
        found = replace(found, message=found.message + origin.remark, origin=origin)
    return found


def origin_of(program: Program, node: Node) -> SourcePlace | None:
    source = program.location(node)
    if source is None or source.file is None:
        return None
    return SourcePlace(source.file, source.line, source.column)


class _Silenced:
    """A comment speaks for the statement on its line, or, alone on its line, for the next."""

    def __init__(self, document: Document) -> None:
        self._codes: dict[Span, list[str]] = defaultdict(list)
        text, chunks = document.text, document.chunks
        for comment in IGNORE_COMMENT.finditer(text):
            index = chunks.index_at(comment.start())
            before = text[chunks.starts[index] : comment.start()]
            _, newline, on_its_line = before.rpartition("\n")
            follows_statement = index and not newline and len(before) < chunks.items[index].lead
            node = owner_of_chunk(document, index - 1 if follows_statement else index)
            if node and "//" in on_its_line:
                self._codes[node.head_span] += comment[1].replace(",", " ").split()
        self._spans = sorted(self._codes)

    def at(self, offset: int) -> list[str]:
        after = bisect_right(self._spans, offset, key=lambda span: span.start)
        span = self._spans[after - 1] if after else None
        return self._codes[span] if span and span.touches(offset) else []


def internal_error(error: Exception, span: Span | None = None) -> Diagnostic:
    """A bug of ours, with enough in one line to find it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{PurePath(frame.filename).name}:{frame.lineno}"
    message = f"pto-ls failed here, which is a bug in pto-ls: {error!r:.200} at {where}"
    return Diagnostic("internal-error", message, span or Span(0, 0))
