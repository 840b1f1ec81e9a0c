"""Runs `grammar.lark`, and turns its failures into our own."""

import re
from functools import cache

from lark import Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.syntax import parse_tables
from compiler.wording import did_you_mean, one_of

ParseTree = Tree[Token]
_LONGEST_QUOTE = 40


class SyntaxFaultError(Exception):
    """Text that cannot be read. Its span counts from the start of what was being read."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


def fault(code: str, message: str, span: Span, guess: str | None = None) -> SyntaxFaultError:
    """An error in the text at `span`. `guess` is what that text probably should have been."""
    fixes = (Fix(f"Change to `{guess}`", (Edit(span, guess),)),) if guess else ()
    return SyntaxFaultError(Diagnostic(code, message + did_you_mean(guess), span, fixes=fixes))


def span_of(part: Token | ParseTree) -> Span:
    """The span of a token, or from the first to the last word of a tree."""
    if isinstance(part, Token):
        return Span(part.start_pos or 0, part.end_pos or 0)
    tokens = list(part.scan_values(lambda _: True))
    return Span(span_of(tokens[0]).start, span_of(tokens[-1]).end) if tokens else Span(0, 1)


_parser = cache(parse_tables.load)


@cache
def _word_pattern() -> re.Pattern[str]:
    def group(name: str) -> str:
        return f"(?P<{name}>{_parser().get_terminal(name).pattern.to_regexp()})"

    kinds = (rule.expansion[0].name for rule in _parser().rules if rule.origin.name == "word")
    ranked = sorted(kinds, key=lambda name: -_parser().get_terminal(name).priority)
    gap = _parser().get_terminal("GAP").pattern.to_regexp()
    return re.compile(rf"(?>(?:{gap})?)(?:{'|'.join(map(group, ranked))}|\Z)")


def _word(match: re.Match[str], kind: str) -> Token:
    """Lark's constructor sorts out deprecated arguments, which takes longer than the match."""
    word = str.__new__(Token, text := match[kind])
    word.type, word.value = kind, text
    word.start_pos, word.end_pos = match.span(kind)
    word.line = word.column = word.end_line = word.end_column = None
    return word


def words(text: str, start: int) -> list[Token]:
    """The text from `start` on, as the alternatives of the rule `word`."""
    matches = _word_pattern().finditer(text, start)
    return [_word(match, kind) for match in matches if (kind := match.lastgroup)]


_DESCRIPTIONS = {
    "VALUE": "a value",
    "NUMBER": "a number",
    "DECIMAL": "a number",
    "NAME": "a name",
    "STRING": "a string",
    "DIALECT_NAME": "a type",
    "DIMENSIONS": "a shape",
}


def parse(text: str, start: str) -> ParseTree:
    try:
        return _parser().parse(text, start)
    except UnexpectedInput as error:
        raise _explained(error, text) from None


def _explained(error: UnexpectedInput, text: str) -> SyntaxFaultError:
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        span, expected = span_of(error.token), error.accepts or error.expected
    elif isinstance(error, UnexpectedCharacters):
        at = error.pos_in_stream or 0
        span, expected = Span(at, at + 1), error.allowed
    else:
        return fault("syntax", "this ends too early", Span(max(len(text) - 1, 0), len(text)))
    literals = {
        t.name: f"`{t.pattern.value}`" for t in _parser().terminals if t.pattern.type == "str"
    }
    wanted = sorted(
        {word for name in expected if (word := _DESCRIPTIONS.get(name) or literals.get(name))}
    )
    found = shortened(text[span.start : span.end])
    return fault("syntax", f"expected {one_of(wanted)}, but found `{found}`", span)


def shortened(text: str) -> str:
    """Source text as a message quotes it: on one line, short, and with nothing invisible."""
    start = (" ".join(text.split()) or text)[: _LONGEST_QUOTE + 1]
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in start)
    return line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 3] + "..."
