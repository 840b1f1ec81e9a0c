"""A short notation for tile ops: `tadd f32 f32 > f32` is an op, its inputs, and its outputs.

An operand is `[ROWSxCOLSx]ELEMENT` and then any of `/v=4x?`, `/dn`, `/nz`, `/mat`; `$TYPE` is a
value of any other type, and `=N` is operand N again. A last `{...}` holds attributes.
"""

import re

from compiler.dialect.registry import lookup
from tests.support import kernel, underlined

_LAYOUTS = {"dn": "blayout=col_major", "nz": "blayout=col_major, slayout=row_major"}


def _type(operand):
    if operand.startswith("$"):
        return operand[1:]
    shape, *options = operand.split("/")
    parts = ["mat" if "mat" in options else "vec", shape if "x" in shape else f"16x64x{shape}"]
    parts += [f"valid={option[2:]}" for option in options if option.startswith("v=")]
    parts += [_LAYOUTS[option] for option in options if option in _LAYOUTS]
    return f"!pto.tile_buf<{', '.join(parts)}>"


def program(case):
    """Operand N is called `%vN`."""
    case, brace, attributes = case.partition(" {")
    name, *words = case.split()
    types, sides = {}, [[]]
    for word in words:
        if word == ">":
            sides.append([])
        elif word.startswith("="):
            sides[-1].append(f"%v{word[1:]}")
        else:
            sides[-1].append(value := f"%v{len(types)}")
            types[value] = _type(word)
    inside = re.search(r"(\{attrs\}|~all_attrs\(.*\)) :", lookup(f"pto.{name}").forms[-1])
    dictionary = brace + attributes
    ins, outs = (
        f"{', '.join(side)}{between} : {', '.join(map(types.get, side))}"
        for side, between in zip(sides, (dictionary if inside else "", ""), strict=True)
    )
    op = f"pto.{name} ins({ins}) outs({outs}){'' if inside else dictionary}"
    return kernel(op, ", ".join(f"{value}: {type}" for value, type in types.items()))


def cases(table):
    """Lines of `ARCH | OP | VERDICT`."""
    return [tuple(map(str.strip, line.split("|"))) for line in table.strip().splitlines()]


def verdict(arch, case):
    """`ok`, or the code of each finding with the operand that it underlines, if any."""
    found = underlined(program(case), arch)
    return "; ".join(f"{code} {at}" if at.startswith("%") else code for code, at in found) or "ok"
