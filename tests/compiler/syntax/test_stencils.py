from dataclasses import fields

import pytest

from compiler.syntax.chunks import Chunks
from compiler.syntax.parser import _parse, read_statement
from compiler.syntax.statement import Mention
from compiler.syntax.terms import Vocabulary
from compiler.targets import DEFAULT_ARCH
from tests.support import example

VOCABULARY = Vocabulary(DEFAULT_ARCH, {}, {})


def parts_of(statement):
    def plain(part):
        if isinstance(part, list | tuple):
            return [plain(each) for each in part]
        if isinstance(part, Mention):
            return [getattr(part, field.name) for field in fields(part)]
        return part

    return {field.name: plain(getattr(statement, field.name)) for field in fields(statement)}


@pytest.mark.parametrize(
    "text",
    [
        example("softmax"),
        example("add"),
        '%sum = arith.addi %a_long_name, %7 {note = 1} : i32 loc("k.py":3:4)',
        '%s = "arith.addi"(%left, %r) : (i32, i32) -> i32',
        "%s = arith.addi %pair#0, %pair#1 : i32",
        "%low:2 = arith.mului_extended %left, %right : i32",
        "// 100%sure\n%s = arith.addi %left, %right : i32",
        '%s = arith.addi %left, %right {note = "%left"} : i32',
        "%s = arith.addi %12ab, %right : i32",
        "%s = arith.addi %left %right : i32",
        "%s = arith.addj %left, %right : i32",
    ],
)
def test_a_filled_stencil_is_what_the_parser_reads(text):
    chunks = [chunk for chunk in Chunks(text).items if chunk.is_plain_op]
    assert chunks
    for chunk in chunks:
        assert parts_of(read_statement(VOCABULARY, chunk)) == parts_of(_parse(VOCABULARY, [chunk]))


def test_other_names_do_not_make_the_parser_run_again():
    first, second = (
        read_statement(VOCABULARY, Chunks(text).items[0])
        for text in ("%a = arith.constant 77 : i8", "%another = arith.constant 77 : i8")
    )
    assert first.attributes is second.attributes
    assert second.quote(second.written("value").span) == "77 : i8"
