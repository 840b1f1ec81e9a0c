from compiler.diagnostics import Edit, Span
from pto_ls.analysis.views.insights import Insight, InsightIndex, Placement, Totals


def index_after(*edits):
    places = [Insight(Span(start, start + 5), Placement(start, 0)) for start in (20, 0, 10)]
    index = InsightIndex([*places, Insight(Span(10, 15), Totals(""))])
    for start, end, text in edits:
        index.follow(Edit(Span(start, end), text))
    return index


def starts(found):
    return {insight.fact.start: insight.span.start for insight in found}


def test_insights_are_found_where_the_edits_have_moved_them():
    index = index_after((6, 6, "abc"), (20, 22, ""))
    assert starts(index.within(Span(13, 21), Placement)) == {10: 13, 20: 21}
    assert starts(index.within(Span(1, 12), Placement)) == {}


def test_an_insight_goes_with_its_statement():
    assert starts(index_after((8, 16, "")).of_kind(Placement)) == {0: 0, 20: 12}


def test_only_unedited_indices_are_the_same():
    assert index_after().is_same(index_after())
    assert not index_after().is_same(InsightIndex())
    assert not index_after((0, 0, " ")).is_same(index_after())
