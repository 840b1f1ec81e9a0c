"""One-line VMI ops: `vadd 64xf32 64xf32@d2 64xpred -> 64xf32 {attributes}`.

Operands are written as their types. `@c`, `@d2` and `@g8` are the contiguous, deinterleaved and
grouped layouts; `ub:f32` is a pointer.
"""

import re

from tests.support import kernel

_LAYOUTS = {"c": "contiguous", "d": "deinterleaved = ", "g": "num_groups = "}


def spelled(short: str) -> str:
    if pointer := re.fullmatch(r"(ub|gm):(\w+)", short):
        return f"!pto.ptr<{pointer[2]}, {pointer[1]}>"
    if not short[0].isdigit():
        return short
    shape, _, layout = short.partition("@")
    kind = "mask" if re.fullmatch(r"\d+x(pred|b\d+)", shape) else "vreg"
    layout = layout and f", #pto.vmi.layout<{_LAYOUTS[layout[0]]}{layout[1:]}>"
    return f"!pto.vmi.{kind}<{shape}{layout}>"


def expand(short: str) -> str:
    """A function that holds the op, in generic form."""
    signature, brace, attributes = short.partition("{")
    (name, *inputs), outputs = (side.split() for side in signature.split("->"))
    operands = {f"%a{index}": spelled(type) for index, type in enumerate(inputs)}
    results = f"%r:{len(outputs)} = " if outputs else ""
    return kernel(
        f'{results}"pto.vmi.{name}"({", ".join(operands)}) {brace}{attributes}'
        f" : ({', '.join(operands.values())}) -> ({', '.join(map(spelled, outputs))})",
        ", ".join(f"{operand}: {type}" for operand, type in operands.items()),
    )
