"""A shorthand for ops on registers, in which a value's name says what it is.

`%vf32` is a register of f32, `%b32` a mask, `%ub_f32` a pointer, `%f32` a scalar and `%7` an index
constant. The same words without `%` are those types after `->`, and `*` is the operands' types.
"""

import re

from compiler.dialect.types import scalar
from compiler.dialect.vpto.vector.rules import register_of
from tests import support

_WORD = r"\b(?:v(?:b?f|[su]?i|hif)\d\w*|vbf16x2|b\d+|(?:ub|gm)_\w+|(?:b?f|[su]?i)\d+|index)\b"
_VALUE = re.compile(rf"%({_WORD}|\d+)")


def _element(name):
    return scalar(f"!pto.{name}" if name == "hif8" or name.endswith("x2") else name)


def _type(word):
    if "_" in word:
        space, element = word.split("_")
        return f"!pto.ptr<{element}, {space}>"
    if word.startswith("v"):
        return str(register_of(_element(word[1:])))
    if re.fullmatch(r"b\d+", word):
        return f"!pto.mask<{word}>"
    return "index" if word.isdigit() else word


def _spelled_out(line):
    head, colon, types = line.partition(" : ")
    types = re.sub(_WORD, lambda word: _type(word[0]), types)
    return head + colon + types.replace("*", ", ".join(map(_type, _VALUE.findall(head))))


def function(ops):
    words = dict.fromkeys(_VALUE.findall(ops))
    constants = [f"%{word} = arith.constant {word} : index" for word in words if word.isdigit()]
    parameters = [f"%{word}: {_type(word)}" for word in words if not word.isdigit()]
    body = "\n".join([*constants, *map(_spelled_out, ops.splitlines())])
    return support.kernel(body, ", ".join(parameters))


def codes(ops):
    return support.codes(function(ops), "a5")


def assert_accepted(ops):
    """The ops have no fault, and each is printed as it is written here, but for its names."""

    def plain(text):
        return re.sub(r"%[\w#-]+", "%", text)

    assert codes(ops) == []
    printed = plain(support.round_trip(function(ops), "a5"))
    for line in ops.splitlines():
        assert plain(_spelled_out(line[max(line.find("pto."), 0) :].strip())) in printed
