"""Printing from a kernel, and stopping it."""

import re
from typing import Any

from compiler.dialect.ir import Op
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.tracing import show

_LENGTH_MODIFIER = re.compile(r"(%[-+ #0-9.]*)(?:hh|ll|[zjt])")  # C has them, Python does not
_UNSIGNED = re.compile(r"%[-+ #0-9.]*l?[ouxX]")


@executes("pto.print")
def _print(op: Op) -> Action:
    format = _LENGTH_MODIFIER.sub(r"\1", op.attr("format"))
    is_unsigned, bits = _UNSIGNED.search(format), max(op.element("scalar").bits, 32)

    def put(core: Core, scalar: Any) -> None:
        if is_unsigned and isinstance(scalar, int):
            scalar %= 1 << bits
        try:
            text = format % (scalar if isinstance(scalar, int) else float(scalar))
        except (TypeError, ValueError, OverflowError):
            text = f"{format} {scalar}\n"
        core.launch.settings.output(text)

    return put


@executes("pto.tprint")
def _print_tile(op: Op) -> Action:
    return lambda core, src: core.launch.settings.output(show(core, src, op["src"].type) + "\n")


@action("pto.trap")
def _trap() -> None:
    raise Fault("kernel-trap", "the kernel stops itself here")


@executes("pto.assert")
def _assert(op: Op) -> Action:
    message = ": ".join(filter(None, ["the assertion fails", op.attr("message")]))

    def check(condition: int) -> None:
        if not condition:
            raise Fault("kernel-trap", message)

    return check
