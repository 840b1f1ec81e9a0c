"""One tile op in a function, written briefly, and variations on it.

An operand is a tile, `"vec 16x32xf32 NZ valid=8x32"`; a view, `"gm 16x32xf32"`; a constant,
`"4 : index"`; or any other type. In the statement, `*` stands for the types of the operands
since the last `*`.
"""

import re

import pytest

from compiler.chip import Arch, Space
from compiler.dialect.ir import Op
from compiler.dialect.kinds import Effect
from compiler.dialect.types import LAYOUT_NAMES
from compiler.targets import ARCH_NAMES
from tests.support import findings, kernel, module_of, round_trip

_LAYOUTS = {name: f"blayout={b}, slayout={s}" for (b, s), name in LAYOUT_NAMES.items()}


def _type(brief: str) -> str:
    memory, *parts = brief.split()
    if memory == "gm":
        return f"!pto.partition_tensor_view<{parts[0]}>"
    if memory in list(Space):
        return f"!pto.tile_buf<{memory}, {', '.join(_LAYOUTS.get(part, part) for part in parts)}>"
    return brief.rpartition(" : ")[2]


class Example:
    def __init__(self, statement: str, arch: str = "a5", attrs: str = "", **operands: str) -> None:
        self.statement, self.arch, self.attrs, self.operands = statement, arch, attrs, operands

    def but(self, **changes: str) -> "Example":
        given = {"statement": self.statement, "arch": self.arch, "attrs": self.attrs}
        return Example(**given | self.operands | changes)

    @property
    def op(self) -> str:
        """The statement, without the operands that are not given."""

        def with_types(found: re.Match[str]) -> str:
            names = re.findall(r"%(\w+)", found[1])
            return found[1] + ", ".join(_type(self.operands[name]) for name in names)

        text = re.sub(r", %(\w+)", lambda m: m[0] * bool(self.operands.get(m[1])), self.statement)
        text = re.sub(r"([^*]*)\*", with_types, text)
        return f"pto.{text} {{{self.attrs}}}".removesuffix(" {}")

    @property
    def name(self) -> str:
        return self.op.split()[0]

    def __str__(self) -> str:
        return f"{self.name}-{self.arch}"

    @property
    def chip(self) -> Arch:
        return ARCH_NAMES[self.arch]

    def parsed(self) -> Op:
        return next(op for op in module_of(self.source, self.arch).walk() if op.name == self.name)

    def written(self, arch: Arch | None = None) -> set[str]:
        return {name for name, _, effect in self.parsed().effects(arch) if Effect.WRITE in effect}

    def errors(self) -> list[str]:
        return [f"{found.code}: {found.message}" for found in findings(self.source, self.arch)]

    def printed(self) -> str:
        """The op as it is printed, after checking that it reads back."""
        return round_trip(self.source, self.arch).splitlines()[-4].strip()

    @property
    def source(self) -> str:
        given = [(name, brief) for name, brief in self.operands.items() if brief]
        arguments = [f"%{name}: {_type(brief)}" for name, brief in given if " : " not in brief]
        constants = [f"%{name} = arith.constant {brief}" for name, brief in given if " : " in brief]
        return kernel("\n".join([*constants, self.op]), ", ".join(arguments))


def accepts(examples):
    @pytest.mark.parametrize("example", examples, ids=str)
    def test(example):
        assert example.errors() == []
        assert example.printed().startswith(f"{example.name} ins(")

    return test


def refuses(examples):
    @pytest.mark.parametrize(("example", "error"), examples, ids=str)
    def test(example, error):
        [found] = example.errors()
        assert error in found

    return test
