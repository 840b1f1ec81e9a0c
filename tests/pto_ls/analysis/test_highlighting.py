from compiler.diagnostics import Span
from compiler.frontend.document import Document
from pto_ls.analysis.highlighting import KINDS, MODIFIERS, encoded_tokens
from pto_ls.analysis.text.lines import Lines
from tests.support import example, kernel


def tokens(text):
    """As an editor decodes them."""
    lines, line, column = Lines(text, "utf-16"), 0, 0
    chunks = encoded_tokens(Document(text), Span(0, len(text)), lines)
    numbers = iter([number for chunk in chunks for number in chunk])
    for down, right, length, kind, bits in zip(*[numbers] * 5, strict=True):
        line, column = line + down, right if down else column + right
        word = text[lines.offset(line, column) : lines.offset(line, column + length)]
        yield word, KINDS[kind], *(name for bit, name in enumerate(MODIFIERS) if bits >> bit & 1)


def test_arguments_constants_and_written_tiles_are_told_apart():
    assert {
        ("%rows", "parameter"),
        ("%c16", "variable", "readonly"),
        ("%left", "variable", "modification"),
        ("@add", "function", "declaration"),
        ("scf.for", "keyword"),
        ("vector", "enumMember"),
    } <= set(tokens(example("add")))


def test_positions_hold_behind_wide_characters_and_after_a_region():
    body = 'scf.if %c { pto.barrier <PIPE_V> {a = "🚀", b}\n} {last}'
    words = [word for word, *_ in tokens(kernel(body, "%c: i1"))]
    assert words[4:] == ["scf.if", "%c", "pto.barrier", "PIPE_V", "a", "b", "last", "return"]
