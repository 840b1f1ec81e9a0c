"""A tree that is patched in place is the one that a walk from scratch builds."""

import random
import re

import pytest

from compiler.frontend.document import Document
from tests.support import example, kernel

BRANCHES = kernel(
    """
    %one = arith.constant 1 : index
    %pair:2 = scf.if %c -> (index, index) {
      %inner = arith.addi %n, %one : index
      scf.yield %inner, %n : index, index
    } else {
      %inner = arith.muli %n, %n : index
      scf.yield %one, %inner : index, index
    }
    %sum = arith.addi %pair#0, %pair#1 : index
    scf.execute_region {
      cf.cond_br %c, ^first, ^last
    ^first:
      %early = arith.addi %sum, %sum : index
      cf.br ^last
    ^last:
      %late = arith.addi %one, %sum : index
      scf.yield
    }
    """,
    "%n: index, %c: i1",
)
SUM = kernel(
    """
    %a = arith.constant 1 : i32
    %b = arith.addi %a, %a : i32
    scf.if %c {
      %d = arith.muli %b, %n : i32
    }
    """,
    "%n: i32, %c: i1",
)


def described(document):
    """All that can be seen of a document, with nothing in it that is compared by identity."""

    def value(definition):
        return definition and (definition.name, definition.span, str(definition.fact.type))

    nodes = [
        (
            node.span,
            node.statement.text,
            list(node.parts),
            [(b.chunks, [op.span for op in b.ops]) for blocks in node.regions for b in blocks],
            node.site and [(fact.name, fact.broken) for fact in node.site.operands],
            [value(operand) for operand in node.operands],
            [(value(result), [use.span for use, _ in result.uses]) for result in node.results],
        )
        for node in document.nodes()
    ]
    units = [unit for program in document.programs for unit in program.units]
    return document.diagnostics, nodes, [(unit.is_broken, unit.value_names) for unit in units]


def revisions(document):
    return [unit.revision for unit in document.programs[0].units[1:]]


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("1 : i32", "2 : i32", []),
        ("1 : i32", "1 : i64", ["type-mismatch", "type-mismatch"]),
        ("%b, %n", "%b, %nn", ["undefined-value"]),
        ("%b, %n", "%b %n", ["syntax"]),
        ("arith.addi", "arith.add", ["unknown-op"]),
        ("%b = ", "\n// a comment\n%b = ", []),
        ("%b = ", "pto.barrier <PIPE_ALL>\n%b = ", []),
        ("%d = ", "%new = arith.addi %a, %b : i32\n%d = ", []),
        ("%d = ", "%e = ", []),
        ("  scf.if", "pto.b\n  scf.if", ["unknown-op"]),
        ("\n  }", "\n pto.barrier <PIPE_ALL>\n\n  }", []),
        ("%b = arith.addi %a, %a : i32", "", ["undefined-value"]),
    ],
)
def test_an_edit_of_plain_statements_is_patched_and_so_is_its_undoing(old, new, codes):
    edited = Document(SUM.replace(old, new), previous=Document(SUM))
    assert revisions(edited) == [1]
    assert [found.code for found in edited.diagnostics] == codes
    assert described(edited) == described(Document(edited.text))
    undone = Document(SUM, previous=edited)
    assert revisions(undone) == [2]
    assert described(undone) == described(Document(SUM))


@pytest.mark.parametrize(
    ("old", "new"),
    [("%b = ", "%a = "), ("%a, %a", "%a, %d"), ("scf.if %c", "scf.if %n"), ("  }\n", "")],
)
def test_an_edit_that_reaches_other_statements_names_or_regions_is_walked(old, new):
    edited = Document(SUM.replace(old, new), previous=Document(SUM))
    assert revisions(edited) == [0]
    assert edited.diagnostics


def test_an_edit_in_a_region_that_belongs_to_no_op_is_walked():
    text = kernel(
        "%a = arith.constant 1 : i32\n    } else {\n      %b = arith.constant 2 : i32\n    }"
    )
    edited = Document(text.replace("2 :", "3 :"), previous=Document(text))
    assert described(edited) == described(Document(edited.text))


@pytest.mark.parametrize(
    "start", [BRANCHES, SUM, example("softmax")], ids=["branches", "sum", "softmax"]
)
def test_after_any_small_edits_the_tree_is_a_fresh_one(start):
    choose, patches = random.Random(0), 0
    document = Document(start)
    for _ in range(120):
        text = choose.choice([start, document.text, document.text])
        pattern = choose.choice([r"%\w+", r"%\w+", r"\w+", r"\d+", r"[^\w{}]"])
        word, other = choose.choices(list(re.finditer(pattern, text)), k=2)
        new = choose.choice([other[0], other[0], word[0] + "z", ""])
        document = Document(text[: word.start()] + new + text[word.end() :], previous=document)
        patches += any(revisions(document))
        assert described(document) == described(Document(document.text))
    assert patches > 10


@pytest.mark.parametrize(
    "start", [BRANCHES, SUM, example("matmul")], ids=["branches", "sum", "matmul"]
)
def test_after_any_lines_come_or_go_the_tree_is_a_fresh_one(start):
    choose, patches = random.Random(0), 0
    document, stock = Document(start), [*start.splitlines(keepends=True), *["\n", " "] * 3]
    for step in range(300):
        lines = document.text.splitlines(keepends=True)
        new = choose.choices(stock, k=choose.choice([0, 1, 1, 2]))
        if choose.random() < 0.5:
            new = [re.sub(r"%\w+ =", f"%new{choose.randrange(3)} =", line) for line in new]
        at = choose.randrange(len(lines))
        lines[at : at + choose.choice([0, 0, 1, 2])] = new
        document = Document("".join(lines) if step % 3 else start, previous=document)
        patches += any(revisions(document))
        assert described(document) == described(Document(document.text))
    assert patches > 10
