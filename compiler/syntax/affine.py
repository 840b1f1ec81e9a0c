"""Reads `affine_map<...>` and `affine_set<...>`, so that two spellings of one map are equal.

Names and spaces become those that MLIR prints. Expressions are not simplified.
"""

import re

from lark import Token

from compiler.diagnostics import Span
from compiler.dialect.attributes import AffineMap, OpaqueAttr
from compiler.syntax.grammar import fault, span_of

_NAMES = r"([\w$.,\s]*)"
_PARTS = re.compile(
    rf"affine_(map|set)\s*<\s*\({_NAMES}\)\s*(?:\[{_NAMES}\]\s*)?(->|:)\s*\((.*)\)\s*>", re.DOTALL
)
_SHAPES = {"map": ("->", "(d0)[s0] -> (d0 + s0)"), "set": (":", "(d0)[s0] : (d0 - s0 >= 0)")}
_NAME = re.compile(r"[A-Za-z_][\w$.]*")
_WORD = re.compile(r"[\w$.]+|[<>=]=|\S")
_OPERATORS = {"+", "-", "*", "floordiv", "ceildiv", "mod"}
_COMPARISONS = {">=", "<=", "=="}


def read_affine(token: Token) -> OpaqueAttr:
    kind = token[len("affine_") :][:3]
    arrow, example = _SHAPES[kind]
    parts = _PARTS.fullmatch(re.sub(r"//.*", lambda comment: " " * len(comment[0]), token))
    if not parts or parts[4] != arrow:
        raise fault("syntax", f"this is written as `affine_{kind}<{example}>`", span_of(token))
    dims, symbols = (
        {name: f"{letter}{at}" for at, name in enumerate(_NAME.findall(parts[group] or ""))}
        for letter, group in (("d", 2), ("s", 3))
    )
    operators = _OPERATORS | _COMPARISONS if kind == "set" else _OPERATORS
    body = _expressions(parts[5], span_of(token).start + parts.start(5), dims | symbols, operators)
    inputs = ", ".join(dims.values())
    head = f"({inputs})[{', '.join(symbols.values())}]" if symbols else f"({inputs})"
    text = f"affine_{kind}<{head} {arrow} ({body})>"
    if kind == "set":
        return OpaqueAttr(text)
    return AffineMap(text, len(dims), is_identity=body == inputs)


def _expressions(text: str, start: int, names: dict[str, str], operators: set[str]) -> str:
    """A list of expressions in MLIR's spelling. `start` is where `text` stands, for errors."""
    spelled, wants_operand, depth = [], True, 0
    span = Span(start, start + 1)
    for found in _WORD.finditer(text):
        word, span = found[0], Span(*found.span()).shifted(start)
        if wants_operand and word in ("(", "-"):
            depth += word == "("
        elif wants_operand and (word in names or word.isdigit()):
            word, wants_operand = names.get(word, word), False
        elif wants_operand:
            message = f"expected a number or one of the declared names, but found `{word}`"
            raise fault("syntax", message, span)
        elif word == ")" and depth:
            depth -= 1
        elif word in operators or (word == "," and not depth):
            word, wants_operand = ", " if word == "," else f" {word} ", True
        else:
            raise fault("syntax", f"expected an operator, but found `{word}`", span)
        spelled.append(word)
    if depth or (wants_operand and spelled):
        raise fault("syntax", "this expression ends too early", span)
    return "".join(spelled)
