import pytest

from compiler.diagnostics import Edit, Span, apply_edits
from pto_ls.analysis.text.editing import delete, moved_span, replace_statement, smallest_edit
from pto_ls.analysis.text.places import node_at
from tests.support import at_cursor


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a.b\n  $0c.d\ne.f", "a.b\ne.f"),
        ("a.b $0c.d e.f", "a.b e.f"),
        ("a.b\n  $0c.d // stays\ne.f", "a.b\n  // stays\ne.f"),
        ("a.b\n  $0c.d // inside\n    : i32 e.f", "a.b\n  // inside\n  e.f"),
    ],
)
def test_deleting_keeps_comments_and_neighbours(before, after):
    document, offset = at_cursor(before)
    assert apply_edits(document.text, [delete(document.text, node_at(document, offset))]) == after


def test_a_new_comment_does_not_swallow_the_next_statement():
    document, offset = at_cursor("$0a.b c.d")
    edit = replace_statement(document.text, node_at(document, offset), ["e.f // why"])
    assert apply_edits(document.text, [edit]) == "e.f // why\nc.d"


def test_no_edit_splits_a_line_end():
    assert smallest_edit("a\r\nb", "a\rb") == Edit(Span(1, 3), "\r")


@pytest.mark.parametrize(
    ("edited", "moved"), [((0, 1), (4, 8)), ((3, 4), (2, 8)), ((6, 6), (2, 6)), ((1, 3), None)]
)
def test_a_span_follows_its_text(edited, moved):
    assert moved_span(Span(2, 6), Edit(Span(*edited), "new")) == moved
