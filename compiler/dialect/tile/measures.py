"""Arithmetic on the extents of an op's tiles, for rules that read like the formulas they check.

    at_most(SRC.v_col + constant("index_col"), DST.cols)

A rule holds whenever one of its measures is unknown: a `?`, or an operand that is absent.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

from compiler.dialect.rules import all_of, describe
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.tile.rules import valid_of
from compiler.dialect.types import (
    ConvTileType,
    Dim,
    TileType,
    Type,
    element_of,
    narrowed,
    rank_of,
    shape_of,
)
from compiler.rounding import ceil_div
from compiler.wording import counted, one_of


@dataclass(frozen=True)
class Measure:
    """A number that can be read off an op."""

    text: str  # how a message names it
    read: Callable[[Site], Dim]
    operand: str | None = None  # the one to underline when it is wrong
    code: str = "tile-shape"  # of that fault
    noun: str = ""  # what it counts, where it is an extent of `operand` itself
    is_sum: bool = False

    def __add__(self, other: "Measure | int") -> "Measure":
        return replace(self._combined("{} + {}", operator.add, other), is_sum=True)

    def __mul__(self, other: "Measure | int") -> "Measure":
        return self._grouped()._combined("{} * {}", operator.mul, _measure(other)._grouped())

    def __floordiv__(self, divisor: int) -> "Measure":
        return self._grouped()._combined("{} / {}", operator.floordiv, divisor)

    def blocks(self, size: int) -> "Measure":
        """How many blocks of that size cover it."""
        return self._grouped()._combined("ceil({} / {})", ceil_div, size)

    def rounded_up(self, step: int) -> "Measure":
        return self.blocks(step) * step

    def fault(self, op: Site, found: int, wanted: str) -> Fault:
        if self.noun and self.operand:
            subject = f"{describe(self.operand, op[self.operand])} has {counted(found, self.noun)}"
        else:
            subject = f"{self.text} is {found}"
        return Fault(self.code, f"{subject}, but `{op.name}` needs {wanted}".rstrip(), self.operand)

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
        def measure(label: str, noun: str, code: str, of_type: Callable[[Type], Dim]) -> Measure:
            def read(op: Site) -> Dim:
                value = op.get(name)
                if not value or isinstance(value.type, ConvTileType):
                    return None
                return of_type(value.type) if rank_of(value.type) == 2 else None

            return Measure(f"{name}.{label}", read, name, code, noun)

        self.name = name
        self.rows = measure("rows", "row", "tile-shape", lambda tile: shape_of(tile)[0])
        self.cols = measure("cols", "column", "tile-shape", lambda tile: shape_of(tile)[1])
        self.v_row = measure("v_row", "valid row", "valid-shape", lambda tile: valid_of(tile)[0])
        self.v_col = measure("v_col", "valid column", "valid-shape", lambda tile: valid_of(tile)[1])
        self.bytes = measure(
            "bytes", "byte", "tile-shape", lambda tile: narrowed(tile, TileType).bytes
        )
        self.element_bytes = measure(
            "element_bytes", "", "element-type", lambda tile: element_of(tile).bytes
        )


SRC, SRC0, SRC1, TMP, DST = map(Extents, ["src", "src0", "src1", "tmp", "dst"])


def _relation(words: str, holds: Callable[[int, int], bool]) -> Callable[..., Rule]:
    def relate(left: Measure, other: Measure | int, why: str = "") -> Rule:
        right = _measure(other)

        def rule(op: Site) -> Faults:
            found, wanted = left.read(op), right.read(op)
            if found is not None and wanted is not None and not holds(found, wanted):
                bound = f"{wanted} ({right.text})" if isinstance(other, Measure) else wanted
                yield left.fault(op, found, f"{words}{bound} {why}")

        return rule

    return relate


equal = _relation("", operator.eq)
at_least = _relation("at least ", operator.ge)
at_most = _relation("at most ", operator.le)
multiple_of = _relation("a multiple of ", lambda found, step: found % step == 0)


def among(measure: Measure, *accepted: int) -> Rule:
    def rule(op: Site) -> Faults:
        if (found := measure.read(op)) is not None and found not in accepted:
            yield measure.fault(op, found, one_of(accepted))

    return rule


def not_empty(tile: Extents) -> Rule:
    return all_of(at_least(tile.v_row, 1), at_least(tile.v_col, 1))


def scratch_bytes(least: Measure | int, tile: Extents = TMP) -> Rule:
    return at_least(replace(tile.bytes, code="scratch-operand"), least)
