import pytest

from compiler.diagnostics import Edit, Span, apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis import outline
from pto_ls.analysis.highlighting import tokens_of
from pto_ls.analysis.inlay_hints import inlay_hints
from pto_ls.analysis.links import source_links
from pto_ls.analysis.references import RenameError, defined_target, rename
from tests.support import at_cursor, example

TEXT = """\
!word = i32
func.func private @pair(%x: !word) -> (!word, i1)
func.func @main(%x: !word) {
  %p:2 = call @pair(%x) : (!word) -> (!word, i1) loc("model.py":3:1) // %x @pair
  %broken = arith.addi %p#0 %x
  cf.cond_br %p#1, ^end, ^end
^end:
  return
}
func.func @other(%x: i32) {
  cf.br ^end
^end:
  return
}
"""


def renamed(marked, name):
    document, offset = at_cursor(TEXT.replace(marked.replace("$0", ""), marked, 1))
    return apply_edits(TEXT, rename(document, defined_target(document, offset), name))


@pytest.mark.parametrize(
    ("marked", "name", "count"),
    [
        ("%p$0#1", "%new", 3),
        ("pair(%$0x) :", "%new", 3),
        ("^e$0nd,", "^new", 3),
        ("call @pa$0ir", "@new", 2),
        ("!wo$0rd =", "!new", 6),
    ],
)
def test_rename_reaches_every_use_and_nothing_else(marked, name, count):
    after = renamed(marked, "new")
    assert after.count(name) == count
    assert "// %x @pair" in after
    assert [found.code for found in Document(after).diagnostics] == ["syntax"]


@pytest.mark.parametrize(("name", "why"), [("%x", "already in use"), ("a b", "no valid name")])
def test_rename_refuses(name, why):
    with pytest.raises(RenameError, match=why):
        renamed("%p$0#1", name)


def test_symbols_calls_and_links():
    document = Document(TEXT)
    assert [symbol.name for symbol in outline.symbols(document)] == [
        "!word",
        "pair",
        "main",
        "other",
    ]
    assert [(call.caller.symbol, call.callee.symbol) for call in outline.calls(document)] == [
        ("main", "pair")
    ]
    assert [(source.file, source.line) for _, source in source_links(document)] == [("model.py", 3)]


def test_a_selection_grows_from_a_name_to_the_file():
    document, offset = at_cursor(example("add").replace("ins(%b_part", "ins(%b_$0part"))
    grown = [document.text[slice(*span)] for span in outline.selections(document, offset)]
    assert grown[:3] == ["%b_part", "%b_part : !window", "(%b_part : !window)"]
    assert [text.split()[0] for text in grown[3:6]] == ["pto.tload", "%a_part", "scf.for"]


def test_hints_show_the_numbers_behind_question_marks():
    text = example("softmax").replace("%block, %c8", "%c8, %c8")
    hints = list(inlay_hints(Document(text), Span(0, len(text))))
    shown = apply_edits(text, (Edit(Span(hint.offset, hint.offset), hint.label) for hint in hints))
    assert "!pto.tensor_view<?=64x?=128xf32>" in shown
    assert "v_row=?=8, v_col=?=1," in shown
    assert "%c8, %c8 : index = 64" in shown


def test_tokens_tell_arguments_constants_and_written_tiles():
    text = example("add")
    styles = {
        (text[slice(*t.span)], t.kind, *t.modifiers)
        for node in Document(text).nodes()
        for t in tokens_of(node)
    }
    assert {
        ("%rows", "parameter"),
        ("%c16", "variable", "readonly"),
        ("%left", "variable", "modification"),
        ("scf.for", "keyword"),
    } <= styles
