"""Reads one statement. It never fails: a broken statement keeps its names and has a diagnostic."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from lark import Token

from compiler.diagnostics import Diagnostic, Span, errors
from compiler.dialect.attributes import StringAttr
from compiler.dialect.registry import lookup
from compiler.dialect.spec import OpSpec
from compiler.syntax import grammar
from compiler.syntax.chunks import Chunk, Role
from compiler.syntax.cursor import END, Cursor, MismatchError
from compiler.syntax.grammar import ParseTree, SyntaxFaultError, fault, span_of
from compiler.syntax.operations import expect_end, read_operation
from compiler.syntax.parameters import children
from compiler.syntax.statement import Mention, Statement, WrittenRegion
from compiler.syntax.stencils import BLANK, Stencil, split_at_names
from compiler.syntax.terms import BrokenAliasError, Vocabulary, symbol_name

_MOST_RESULTS = 4096
_LONGEST_ALIAS = 10_000
_UP_TO_EQUALS = re.compile(r"[^=]*=")
_VALUE_NAME = re.compile(r"%[\w$.-]+")
UNKNOWN_OP = OpSpec("?", "")


@lru_cache(maxsize=1 << 15)
def read_statement(vocabulary: Vocabulary, *chunks: Chunk) -> Statement:
    """Reads a statement from its own chunks: up to its first region, and after each region."""
    if len(chunks) == 1 and (chunk := chunks[0]).is_plain_op and not chunk.flaw:
        pieces, names = split_at_names(chunk.text)
        if stencil := _stencil(vocabulary, pieces, chunk.lead):
            return stencil.filled(chunk.text, names)
    return _parse(vocabulary, chunks)


@lru_cache(maxsize=1 << 12)
def _stencil(vocabulary: Vocabulary, pieces: Sequence[str], lead: int) -> Stencil | None:
    model = Chunk(BLANK.join(pieces), Role.OP, lead, opens=False)
    return Stencil.of(_parse(vocabulary, [model]), pieces)


def _parse(vocabulary: Vocabulary, chunks: Sequence[Chunk]) -> Statement:
    text = "".join(chunk.text for chunk in chunks)
    statement = Statement(text, Span(chunks[0].lead, len(text)))
    ends = list(zip(accumulate(chunk.length for chunk in chunks), chunks, strict=True))
    region_starts = {end for end, chunk in ends if chunk.opens}
    cursor = None
    try:
        kind, tokens = _read_head(statement)
        cursor = Cursor(text, _with_regions(tokens, region_starts), vocabulary)
        cursor.restart(UNKNOWN_OP)
        statement.name, statement.name_span = cursor.tokens[0].value, span_of(cursor.tokens[0])
        _READERS[kind](statement, cursor)
    except (SyntaxFaultError, MismatchError, BrokenAliasError) as error:
        if isinstance(error, SyntaxFaultError):
            statement.diagnostics = statement.diagnostics or [error.diagnostic]
        elif cursor and isinstance(error, MismatchError):
            statement.diagnostics = statement.diagnostics or [cursor.error()]
        _salvage(statement, cursor.tokens if cursor else (), chunks[0].role)
    for end, chunk in ends:
        if chunk.flaw and not errors(statement.diagnostics):
            statement.diagnostics = [Diagnostic("syntax", chunk.flaw, Span(end - 1, end))]
    statement.terms = list(cursor.terms.items()) if cursor else ()
    statement.operand_names = [mention.name for mention in statement.operands]
    return statement


def _read_head(statement: Statement) -> tuple[str, list[Token]]:
    """Names the results. Gives the kind of statement, and its tokens from its name on."""
    words = grammar.words(statement.text, 0)
    match [word.type for word in words[:3]]:  # nearly every statement starts in one of two ways
        case ["NAME", *_]:
            return "operation", words
        case ["VALUE", _, "NAME"] if words[1].value == "=":
            statement.results = _named(words[:1])
            return "operation", words[2:]
    tree = _parse_head(statement)
    tokens = [child for child in tree.children if isinstance(child, Token)]
    if tokens[-1].type == "REST":
        tokens += grammar.words(statement.text, span_of(tokens.pop()).start)
    return tree.data, tokens


def _parse_head(statement: Statement) -> ParseTree:
    try:
        tree = grammar.parse(statement.text, "statement")
    except SyntaxFaultError:
        # Keep whatever stands before `=`, so that its users are not reported too.
        head = _UP_TO_EQUALS.match(statement.text, statement.span.start)
        names = _VALUE_NAME.finditer(statement.text, *head.span()) if head else ()
        statement.results = [Mention(name[0], Span(*name.span())) for name in names]
        if head and head.end() == len(statement.text):
            raise fault("syntax", "expected an op after `=`", statement.span) from None
        raise
    if not isinstance(results := tree.children[0], Token):
        statement.results = [m for result in results.children for m in _named(children(result))]
    return tree


def _named(result: Sequence[Token | ParseTree]) -> list[Mention]:
    name, span, digits = str(result[0]), span_of(result[0]), str(result[1]) if result[1:] else "1"
    if not (digits.isdigit() and len(digits) < 9 and 0 < int(digits) <= _MOST_RESULTS):
        raise fault("syntax", f"an op has 1 to {_MOST_RESULTS} results", span_of(result[1]))
    return [Mention(f"{name}#{n}" if n else name, span) for n in range(int(digits))]


def _with_regions(tokens: list[Token], region_starts: set[int]) -> list[Token]:
    """A region becomes one token: its `{`, or its `}` where the `{` is missing."""
    if not region_starts:
        return tokens
    kept = []
    for before, token in pairwise([END, *tokens]):
        is_closer = before.end_pos in region_starts
        if (
            (before.value != "{")
            if is_closer
            else (token.value == "{" and token.end_pos in region_starts)
        ):
            kept.append(token.update("REGION", "{}"))
        elif not is_closer:
            kept.append(token)
    return kept


def _read_label(statement: Statement, cursor: Cursor) -> None:
    def argument() -> Mention:
        found = cursor.argument()
        cursor.location()
        return found

    statement.results = cursor.listed("(", argument) if cursor.next.value == "(" else ()
    cursor.expect(":")
    expect_end(statement, cursor)


def _read_alias(statement: Statement, cursor: Cursor) -> None:
    is_type = statement.name.startswith("!")
    statement.attributes = {"value": (cursor.type() if is_type else cursor.attribute())[0]}
    # Aliases that each use the last one twice would otherwise double without end.
    if len(statement.attributes["value"].text) > _LONGEST_ALIAS + 20 * len(statement.text):
        message = f"written out, this alias has more than {_LONGEST_ALIAS} characters"
        raise fault("limit-exceeded", message, statement.name_span)
    if "." in statement.name:
        raise fault("syntax", "the name of an alias has no `.`", statement.name_span)
    expect_end(statement, cursor)


def _salvage(statement: Statement, tokens: Sequence[Token], role: Role) -> None:
    """Keep the names that a broken statement defines and uses."""
    statement.is_broken = True
    statement.layout, statement.attributes = {}, {}
    is_function = "func.f" in statement.name or statement.spec is lookup("func.func")
    has_region = any(token.type == "REGION" for token in tokens)
    used: list[Mention] = []
    defined: list[Mention] = []
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.type == "VALUE":
            is_counter = before is tokens[0] and statement.spec is lookup("scf.for")
            defines = (
                is_function or role is Role.LABEL or (has_region and (after == "=" or is_counter))
            )
            (defined if defines else used).append(Mention(token.removesuffix("#0"), span_of(token)))
        elif token.type == "SYMBOL" and is_function:
            statement.attributes.setdefault("sym_name", StringAttr(symbol_name(token)))
    statement.operands = used
    if role is Role.LABEL:
        statement.results = defined
    elif has_region:
        statement.regions = [WrittenRegion("", defined)]


_READERS = {"operation": read_operation, "label": _read_label, "alias": _read_alias}
