from compiler.diagnostics import Edit, Span, apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.buffer import TextBuffer
from pto_ls.analysis.inlay_hints import flag_hints, inlay_hints
from tests.pto_ls.analysis.cursors import insights
from tests.support import example

ADD = example("add")


def test_hints_show_the_numbers_behind_question_marks():
    text = example("softmax").replace("%block, %c8", "%c8, %c8")
    hints = list(inlay_hints(Document(text), Span(0, len(text))))
    shown = apply_edits(text, (Edit(Span(hint.offset, hint.offset), hint.label) for hint in hints))
    assert "!pto.tensor_view<?=64x?=128xf32>" in shown
    assert "v_row=?=8, v_col=?=1," in shown
    assert "%c8, %c8 : index = 64" in shown


def test_hints_and_the_lines_that_they_name_follow_edits():
    buffer = TextBuffer(ADD, "utf-16", [])
    assert buffer.learn(insights(ADD))
    buffer.edit(Edit(Span(0, 0), "// new\n"))
    start = buffer.text.index("pto.tadd")
    (hint,) = flag_hints(buffer.document, Span(start, start + 1), buffer.insights, buffer.lines)
    assert (hint.offset, hint.label) == (start, "wait MTE2→V #0")
    assert hint.tooltip.endswith(
        "Read after write: `pto.tadd` (line 25, V) reads `%right` only after "
        "`pto.tload` (line 24, MTE2) writes `%right`."
    )
