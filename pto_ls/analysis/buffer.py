"""A file that is open in an editor: its text, and the findings of both tiers as it changes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Related
from compiler.frontend.document import Document, capped
from compiler.frontend.other_languages import is_hugin_project
from pto_ls.analysis.checks.checking import internal_error, presented
from pto_ls.analysis.checks.reading import Reading, read
from pto_ls.analysis.text.editing import moved_span, smallest_edit
from pto_ls.analysis.text.lines import Encoding, Lines
from pto_ls.analysis.views.insights import InsightIndex, Insights
from pto_ls.configuration import Layer


class TextBuffer:
    def __init__(self, text: str, encoding: Encoding, layers: Sequence[Layer]) -> None:
        self.lines = Lines(text, encoding)
        self.layers = layers
        self.revision = 0  # counts changes of the text and of the options
        self.is_settled = False  # the pipeline's findings are those of this revision
        self.insights = InsightIndex()
        self.costs = InsightIndex()  # the profiler's insights, which come later
        self._reading: Reading | None = None
        self._read_at = -1
        self._early: list[Diagnostic] = []
        self._late: list[Diagnostic] = []
        self._linked: list[Diagnostic] = []  # what other files show to be wrong

    @property
    def text(self) -> str:
        return self.lines.text

    @property
    def reading(self) -> Reading:
        if self._reading is None or self._read_at != self.revision:
            previous, self._reading, self._read_at = self._reading, None, self.revision
            try:
                self._reading = found = read(self.text, self.layers, previous)
                self._early = presented(found.document, found.document.diagnostics, found.settings)
            except Exception as error:  # say so, and serve nothing rather than something stale
                self._reading, self._early = read("", self.layers), [internal_error(error)]
        return self._reading

    @property
    def document(self) -> Document:
        return self.reading.document

    @property
    def diagnostics(self) -> list[Diagnostic]:
        is_kernel = not is_hugin_project(self.reading.document.text)
        return capped([*self._early, *self._late, *self._linked]) if is_kernel else self._early

    def edit(self, edit: Edit) -> None:
        """The pipeline's findings move along with the text until new ones arrive."""
        edit = smallest_edit(self.text[slice(*edit.span)], edit.text, edit.span.start)
        self.lines.apply(edit)
        self._late = list(_moved(self._late, edit))
        self._linked = list(_moved(self._linked, edit))
        self.insights.follow(edit)
        if not self.costs.is_empty:
            self.costs.follow(edit)
        self._changed()

    def configure(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self._changed()

    def settle(self, findings: list[Diagnostic]) -> bool:
        """Take the pipeline's findings for this revision. Says whether anything visible changed."""
        is_same = _without_fixes(findings) == _without_fixes(self._late)
        self._late, self.is_settled = findings, True
        return not is_same

    def link(self, findings: list[Diagnostic]) -> bool:
        """Take the findings across files for this revision. Says whether they are news."""
        old, self._linked = self._linked, findings
        return old != findings

    def learn(self, insights: Insights) -> bool:
        """Take the pipeline's insights for this revision. Says whether they are news."""
        old, self.insights = self.insights, InsightIndex(insights)
        return not old.is_same(self.insights)

    def _changed(self) -> None:
        self.revision += 1
        self.is_settled = False


def _without_fixes(findings: Iterable[Diagnostic]) -> list[tuple[object, ...]]:
    return [(found.code, found.message, found.span, found.related) for found in findings]


def _moved(findings: Iterable[Diagnostic], edit: Edit) -> Iterable[Diagnostic]:
    for found in findings:
        if span := moved_span(found.span, edit):
            spans = ((moved_span(old, edit), note) for old, note in found.related)
            related = tuple(Related(new, note) for new, note in spans if new)
            yield replace(found, span=span, related=related, fixes=())
