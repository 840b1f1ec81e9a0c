"""The explanations of the findings under the cursor."""

from collections.abc import Iterable

from compiler.diagnostics import Diagnostic
from pto_ls.analysis.hover import Hover
from pto_ls.analysis.text.markdown import sections
from pto_ls.explanations import explanation


def with_explanations(
    found: Hover | None, diagnostics: Iterable[Diagnostic], offset: int, locale: str
) -> Hover | None:
    """The hover, followed by the page of each code that is underlined at the offset."""
    # Each value is unused just after it is written, which needs no explaining.
    spans = {
        finding.code: finding.span
        for finding in diagnostics
        if finding.span.touches(offset) and finding.code != "unused-value"
    }
    if not spans:
        return found
    pages = (f"**{code}**\n\n{explanation(code, locale).strip()}" for code in spans)
    span, markdown = found or (min(spans.values()), "")
    return Hover(span, sections(markdown, *pages))
