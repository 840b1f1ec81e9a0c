"""Conditions of breakpoints, and what is typed to be evaluated. Nothing here can change the run."""

import operator
from collections.abc import Callable
from functools import cache
from math import fmod
from typing import cast

import numpy as np
from lark import Lark, Token, Tree, UnexpectedInput

from compiler.integers.machine import truncated
from compiler.simulator.debugging.variables import InspectionError, Number, Variable
from compiler.simulator.numerics.data import Array
from compiler.wording import one_of

_GRAMMAR = r"""
?either: both | either ("||" | "or") both
?both: comparison | both ("&&" | "and") comparison
?comparison: sum | sum COMPARES sum -> binary
?sum: product | sum ADDS product -> binary
?product: unary | product MULTIPLIES unary -> binary
?unary: atom | ADDS unary -> signed | ("!" | "not") unary -> negation
?atom: NUMBER -> number
    | (VALUE | WORD) -> name
    | WORD "(" either ")" -> call
    | atom "[" either ("," either)* "]" -> item
    | "(" either ")"

COMPARES: /[=!<>]=|<|>/
ADDS: /[+-]/
MULTIPLIES: /[*\/%]/
NUMBER: /0x[0-9a-fA-F]{1,32}|[0-9]{1,40}(\.[0-9]{0,40})?([eE][+-]?[0-9]{1,3})?/
VALUE: /%[\w$.]+(#[0-9]+)?/
WORD: /[A-Za-z_]\w*/
%ignore /\s+/
"""
_MOST_CHARACTERS = 300  # which also bounds the depth of the recursion
Lookup = Callable[[str], Variable]


def _divided(left: Number, right: Number) -> Number:
    """Integers divide towards zero, as in `arith.divsi`."""
    if isinstance(left, int) and isinstance(right, int):
        return truncated(left, right)
    return left / right


def _remainder(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        return left - right * _divided(left, right)
    return fmod(left, right)


_OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divided,
    "%": _remainder,
}
# Each takes a number, or the valid elements of anything that has some.
_FUNCTIONS: dict[str, Callable[[Array], np.generic]] = {
    "isinf": lambda values: np.isinf(values).any(),
    "isnan": lambda values: np.isnan(values).any(),
    "max": np.max,
    "min": np.min,
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr")


class Expression:
    def __init__(self, text: str) -> None:
        if len(text) > _MOST_CHARACTERS:
            raise InspectionError(f"an expression may have at most {_MOST_CHARACTERS} characters")
        self.text = text
        try:
            self._tree = _parser().parse(text)
        except UnexpectedInput as error:
            has_ended = getattr(getattr(error, "token", None), "type", None) == "$END"
            rest = text[error.pos_in_stream :].strip()
            problem = "it ends too early" if has_ended else f"`{rest}` is unexpected"
            example = "`%i == 2 && %tile[0, 1] > 0.5`"
            raise InspectionError(
                f"cannot read `{text}`: {problem}; write it like {example}"
            ) from None

    def value(self, lookup: Lookup) -> Variable:
        try:
            found = _evaluated(self._tree, lookup)
        except ZeroDivisionError:
            raise InspectionError(f"`{self.text}` divides by zero") from None
        except (OverflowError, ValueError) as error:
            raise InspectionError(str(error)) from None
        if isinstance(found, Variable):
            return found
        return Variable(self.text, str(found).lower(), number=found)

    def holds(self, lookup: Lookup) -> bool:
        return bool(_as_number(self.value(lookup)))


def _as_number(value: Variable | Number) -> Number:
    if not isinstance(value, Variable):
        return value
    if value.number is None:
        raise InspectionError(f"{value.name} is no number, but {value.text}")
    return value.number


def _evaluated(tree: Tree[Token], lookup: Lookup) -> Variable | Number:
    word = next((str(child) for child in tree.children if isinstance(child, Token)), "")
    operands = [child for child in tree.children if isinstance(child, Tree)]
    numbers = (_as_number(_evaluated(operand, lookup)) for operand in operands)
    match tree.data:
        case "number":
            return int(word, 16) if "x" in word else int(word) if word.isdecimal() else float(word)
        case "name":
            return word == "true" if word in ("true", "false") else lookup(word)
        case "either":
            return any(numbers)
        case "both":
            return all(numbers)
        case "negation":
            return not next(numbers)
        case "signed":
            return _OPERATORS[word](0, next(numbers))
        case "binary":
            return _OPERATORS[word](*numbers)
        case "call":
            return _called(word, _evaluated(operands[0], lookup))
    whole, *indices = (_evaluated(operand, lookup) for operand in operands)
    for index in map(_as_number, indices):
        if not isinstance(whole, Variable) or not isinstance(index, int):
            raise InspectionError("only a value with elements takes an index, which is an integer")
        whole = whole.item(index)
    return whole


def _called(name: str, argument: Variable | Number) -> Number:
    if name not in _FUNCTIONS:
        raise InspectionError(
            f"there is no function `{name}`; there are {one_of(_FUNCTIONS, 'and')}"
        )
    if isinstance(argument, Variable) and argument.elements:
        values = np.ma.compressed(argument.array())
        if not values.size and name in ("min", "max"):
            raise InspectionError(f"no valid element of {argument.name} has been written")
    else:
        values = np.array([float(_as_number(argument))])
    found = _FUNCTIONS[name](values)
    return float(str(found)) if isinstance(found, np.floating) else cast(int, found.item())
