"""Runs passes on a few statements."""

from tests.support import compiled


def body(statements, *passes, type="index"):
    text = f"func.func @f(%x: {type}, %n: index) -> {type} {{\n{statements}\nreturn %r : {type}\n}}"
    return [line.strip() for line in compiled(text, passes=passes).splitlines()[2:-2]]
