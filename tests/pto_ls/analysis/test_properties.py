"""Whatever is typed: nothing fails, and an edited file is judged like a fresh one."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from compiler.diagnostics import Edit, Span, apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.buffer import TextBuffer
from pto_ls.analysis.checks.checking import check
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.formatting import formatting_edits
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.views.recorder import Recorder
from tests.support import example, printed, round_trip

CALLS = """
func.func private @twice(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32 loc(#l)
  return %r : i32
}
func.func @main(%n: i32, %c: i1) -> i32 {
  %r = scf.if %c -> (i32) {
    %t = func.call @twice(%n) : (i32) -> i32
    scf.yield %t : i32
  } else { scf.yield %n : i32 }
  cf.br ^end(%r : i32)
^end(%v: i32):
  return %v : i32
}
#l = loc("m.py":1:2)
"""
TEXTS = [*map(example, ["add", "matmul", "softmax", "mistakes/widening"]), CALLS]
BITS = [
    *'{}()[]<>,:="%@^!#?\n\r\t é😀',
    "// -----\n",
    "//",
    "\r\n",
    "0",
    "-1",
    "9" * 30,
    "loc(",
    "pto.vlds ",
]


@st.composite
def edited(draw, most=6):
    """A text, and edits to apply one after another."""
    text = start = draw(st.sampled_from(TEXTS))
    choose, edits = draw(st.randoms(use_true_random=False)), []
    for _ in range(draw(st.integers(1, most))):
        words = [
            Span(*word.span())
            for word in re.finditer(choose.choice([r"[%\w.]+", r".*\n", r"\W", r"\d+"]), text)
        ]
        span, other = (choose.choice(words or [Span(0, 0)]) for _ in range(2))
        span = choose.choice([span, Span(span.start, span.start)])
        edits.append(Edit(span, choose.choice(["", choose.choice(BITS), text[slice(*other)]])))
        text = apply_edits(text, edits[-1:])
    return start, edits


@settings(max_examples=250)
@given(edited())
def test_after_any_edits_the_findings_are_those_of_a_fresh_open(case):
    text, edits = case
    buffer, stage = TextBuffer(text, "utf-16", []), PipelineStage(Recorder)
    for edit in edits:
        stage.run(buffer.document, buffer.reading.options)
        buffer.edit(edit)
    fresh = TextBuffer(buffer.text, "utf-16", [])
    assert buffer.lines.starts == Lines(buffer.text).starts
    assert buffer.diagnostics == fresh.diagnostics
    late = stage.run(buffer.document, buffer.reading.options)
    assert late == PipelineStage(Recorder).run(fresh.document, fresh.reading.options)
    assert "internal-error" not in [found.code for found in (*fresh.diagnostics, *late.findings)]


@settings(max_examples=200)
@given(edited(most=2))
def test_printing_and_formatting_are_stable_and_keep_the_ir(case):
    text, edits = case
    for edit in edits:
        text = apply_edits(text, [edit])
    reading = TextBuffer(text, "utf-8", []).reading
    formatted = apply_edits(text, formatting_edits(Document(text)))
    if not check(reading.document, reading.options, "verify") and not Document(text).diagnostics:
        assert formatting_edits(Document(formatted)) == []
        round_trip(text)
        assert printed(formatted, generic=True) == printed(text, generic=True)
