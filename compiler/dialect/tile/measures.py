"""Arithmetic on the extents of an op's tiles, for rules that read like the formulas they check.

    at_most(SRC.v_col + constant("index_col"), DST.cols)

A rule holds whenever one of its measures is unknown: a `?`, or an operand that is absent.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import Dim, element_of


@dataclass(frozen=True)
class Measure:
    text: str
    read: Callable[[Site], Dim]
    operand: str | None = None  # the one to underline, under this code
    code: str = "tile-shape"
    is_sum: bool = False

    def __add__(self, other: "Measure | int") -> "Measure":
        return replace(self._combined("{} + {}", operator.add, other), is_sum=True)

    def __mul__(self, other: "Measure | int") -> "Measure":
        return self._grouped()._combined("{} * {}", operator.mul, _measure(other)._grouped())

    def __floordiv__(self, divisor: int) -> "Measure":
        return self._grouped()._combined("{} / {}", operator.floordiv, divisor)

    def blocks(self, size: int) -> "Measure":
        """How many blocks of that size cover it."""
        return self._grouped()._combined("ceil({} / {})", lambda a, b: -(-a // b), size)

    def rounded_up(self, step: int) -> "Measure":
        return self.blocks(step) * step

    def _grouped(self) -> "Measure":
        return replace(self, text=f"({self.text})", is_sum=False) if self.is_sum else self

    def _combined(
        self, form: str, apply: Callable[[int, int], int], other: "Measure | int"
    ) -> "Measure":
        right = _measure(other)

        def read(op: Site) -> Dim:
            a, b = self.read(op), right.read(op)
            return None if a is None or b is None else apply(a, b)

        return Measure(form.format(self.text, right.text), read, self.operand, self.code)


def _measure(value: Measure | int) -> Measure:
    return value if isinstance(value, Measure) else Measure(str(value), lambda _: value)


def constant(name: str) -> Measure:
    """The value of a scalar operand, where it is a constant."""
    return Measure(name, lambda op: op[name].constant, name, "operand-value")


class Extents:
    """The measures of one tile operand, named as in its type."""

    def __init__(self, name: str) -> None:
        def of(label: str, code: str, read: Callable[[Any], Dim]) -> Measure:
            text = f"{name}.{label}"
            return Measure(
                text, lambda op: read(op[name].type) if op.has(name) else None, name, code
            )

        self.name = name
        self.rows = of("rows", "tile-shape", lambda tile: tile.shape[0])
        self.cols = of("cols", "tile-shape", lambda tile: tile.shape[1])
        self.v_row = of("v_row", "valid-shape", lambda tile: tile.valid[0])
        self.v_col = of("v_col", "valid-shape", lambda tile: tile.valid[1])
        self.bytes = of("bytes", "tile-shape", lambda tile: tile.bytes)
        self.element_bytes = of(
            "element_bytes", "element-type", lambda tile: element_of(tile).bytes
        )


SRC, DST = Extents("src"), Extents("dst")


def _relation(words: str, holds: Callable[[int, int], bool]) -> Callable[..., Rule]:
    def relate(left: Measure, other: Measure | int, why: str = "") -> Rule:
        right = _measure(other)

        def rule(op: Site) -> Faults:
            found, wanted = left.read(op), right.read(op)
            if found is not None and wanted is not None and not holds(found, wanted):
                bound = f"{wanted} ({right.text})" if right is other else wanted
                message = f"{left.text} is {found}, but `{op.name}` needs {words}{bound} {why}"
                yield Fault(left.code, message.rstrip(), left.operand)

        return rule

    return relate


equal = _relation("", operator.eq)
at_least = _relation("at least ", operator.ge)
at_most = _relation("at most ", operator.le)
multiple_of = _relation("a multiple of ", lambda found, step: found % step == 0)
