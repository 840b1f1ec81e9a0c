import pytest

from compiler.diagnostics import apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.references import RenameError, defined_target, rename
from tests.pto_ls.analysis.cursors import marked
from tests.support import at_cursor, bracket_slips, kernel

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


def renamed(fixture, name="new"):
    document, offset = at_cursor(fixture)
    return apply_edits(document.text, rename(document, defined_target(document, offset), name))


@pytest.mark.parametrize(
    ("words", "name", "count"),
    [
        ("%p$0#1", "%new", 3),
        ("pair(%$0x) :", "%new", 3),
        ("^e$0nd,", "^new", 3),
        ("call @pa$0ir", "@new", 2),
        ("!wo$0rd =", "!new", 6),
    ],
)
def test_rename_reaches_every_use_and_nothing_else(words, name, count):
    after = renamed(marked(TEXT, words))
    assert after.count(name) == count
    assert "// %x @pair" in after
    assert [found.code for found in Document(after).diagnostics] == ["syntax"]


@pytest.mark.parametrize(("name", "why"), [("%x", "already in use"), ("a b", "no valid name")])
def test_rename_refuses(name, why):
    with pytest.raises(RenameError, match=why):
        renamed(marked(TEXT, "%p$0#1"), name)


def test_a_quoted_symbol_is_the_same_symbol():
    text = "func.func @$0f() {{ call {}() : () -> () return }}"
    assert renamed(text.format('@"f"')) == text.format("@new").replace("$0f", "new")


def test_a_nested_symbol_is_told_from_its_namesake():
    text = (
        "module @m { func.func private @$0f() }\nfunc.func private @f() attributes {a.b = @m::@f}"
    )
    assert renamed(text) == text.replace("$0f", "new").replace("::@f", "::@new")


def test_a_peer_is_found_in_a_sibling_module():
    importer = kernel('%b = pto.import_reserved_buffer {name = "q", peer_func = @cube} -> i32')
    text = f"module {{ func.func @$0cube() {{ return }} }}\nmodule {{ {importer} }}"
    assert renamed(text) == text.replace("$0", "").replace("@cube", "@new")


def test_a_quoted_symbol_is_renamed_in_every_spelling():
    text = 'func.func private @"a\\22$0b"()\n' + kernel('call @"a\\"b"() : () -> ()')
    document, offset = at_cursor(text)
    target = defined_target(document, offset)
    for wanted, written in (("plain", "@plain("), ('"c-d"', '@"c-d"(')):
        renamed = apply_edits(document.text, rename(document, target, wanted))
        assert renamed.count(written) == 2


NESTED = """\
!word = i32
func.func private @use(!word)
func.func @main(%x: !word, %c: i1) attributes {pto.kernel} {
  %sum = arith.addi %x, %x {note = [1]} : !word
  scf.if %c {
    func.call @use(%sum) : (!word) -> ()
  } else {
    func.call @use(%x) : (!word) -> ()
  }
  cf.br ^end(%sum : !word)
^end(%last: !word):
  return
}
"""


@pytest.mark.parametrize("name", ["%x", "%sum", "@use", "!word", "^end"])
def test_with_any_bracket_wrong_a_rename_is_whole_or_refused(name):
    whole = 0
    for text in bracket_slips(NESTED):
        document = Document(text)
        if target := defined_target(document, text.index(name) + 1):
            try:
                edits = rename(document, target, "new")
            except RenameError as error:
                assert "line" in str(error)
            else:
                assert apply_edits(text, edits) == text.replace(name, f"{name[0]}new")
                whole += 1
    assert whole > 10
