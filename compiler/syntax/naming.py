"""The printed names of values and blocks: the user's, or else MLIR's (`%arg0`, `%3#1`, `%c2`).

The generic form numbers every value, as MLIR does. So does output that people compare with that of
ptoas, unless they ask for their names.
"""

import re
from collections.abc import Mapping, Sequence

from xdsl.ir import Block, Region, SSAValue

from compiler.dialect import types
from compiler.dialect.attributes import IntAttr
from compiler.dialect.ir import Op, ops_in

# What is counted: values, arguments of entry blocks, and suffixes that settle a clash of names.
_COUNTED = ("%", "%arg", "_")
_NUMBERED_ARGUMENT = re.compile(r"arg\d+")
_RESULT_NAMES = {
    "func.constant": "f",
    **{f"memref.{name}": name for name in ("alloc", "alloca", "cast", "dim", "subview")},
    "memref.reinterpret_cast": "reinterpret_cast",
}


def _suggested(op: Op) -> str | None:
    if op.name != "arith.constant":
        return _RESULT_NAMES.get(op.name)
    value = op.attributes["value"]
    if not isinstance(value, IntAttr):
        return "cst"
    if value.type == types.I1:
        return value.literal
    return f"c{value.value}" if value.type == types.INDEX else f"c{value.value}_{value.type}"


def _given_names(region: Region) -> dict[SSAValue, str]:
    """What the user calls a region's values. `%arg3` is a number, which may now be another's."""
    values: list[SSAValue] = []
    for block in region.blocks:
        values += block.args
        values += (result for op in ops_in(block) for result in op.results)
    hints = ((value, value.name_hint) for value in values)
    return {value: hint for value, hint in hints if hint and not _NUMBERED_ARGUMENT.fullmatch(hint)}


def _separate_names(op: Op, given: Mapping[SSAValue, str]) -> Sequence[str | None]:
    """A name for each result, as in `%low, %high`. There are none if they share one, as `%x:2`."""
    first, *others = names = [given.get(result) for result in op.results]
    if any(names):
        were_shared = others == [f"{first}_{index}" for index in range(1, len(names))]
        return () if were_shared else names
    kinds = op.spec.results
    has_roles = len(kinds) > 1 and all(kind.most == 1 for kind in kinds.values())
    return [role for role in kinds for _ in op.all(role)] if has_roles else ()


class Names:
    """The printed names of all values and blocks in an op.

    A region counts on from the one around it. Only in generic form do siblings differ.
    """

    def __init__(self, root: Op, generic: bool, named: bool = False) -> None:
        """With `named`, the custom form keeps the user's names."""
        self._generic = generic
        self._named = named and not generic
        self._values: dict[SSAValue, str] = {}
        self._blocks: dict[Block, str] = {}
        self._taken: set[str] = set()
        self._given: Mapping[SSAValue, str] = {}  # in the region that is being named
        self._reserved: set[str] = set()  # those names
        self._counters = dict.fromkeys(_COUNTED, 0)
        self._name_results(root, [])
        self._name_regions(list(root.regions))

    def use(self, value: SSAValue) -> str:
        return self._values.get(value, "<<UNKNOWN SSA VALUE>>")

    def block(self, block: Block) -> str:
        return self._blocks[block]

    def definition(self, op: Op) -> str:
        if not op.results:
            return ""
        names = [self._values[result] for result in op.results]
        if names[0].endswith("#0"):
            return f"{names[0].removesuffix('#0')}:{len(names)} = "
        return f"{', '.join(names)} = "

    def _name_regions(self, regions: list[Region]) -> None:
        outer = dict(self._counters)
        for region in reversed(regions):
            if not self._generic:
                self._counters = dict(outer)
            if self._named:
                self._given = _given_names(region)
                self._reserved = set(self._given.values())
            taken: list[str] = []
            inner: list[Region] = []
            for number, block in enumerate(region.blocks):
                self._blocks[block] = f"^bb{number}"
                for argument in block.args:
                    given = self._given.get(argument)
                    self._values[argument] = (
                        self._unique(given, argument, taken)
                        if given
                        else self._next("%arg" if number == 0 else "%")
                    )
                for op in ops_in(block):
                    self._name_results(op, taken)
                    inner += op.regions
            self._name_regions(inner)
            self._taken.difference_update(taken)

    def _next(self, prefix: str) -> str:
        self._counters[prefix] += 1
        return f"{prefix}{self._counters[prefix] - 1}"

    def _name_results(self, op: Op, taken: list[str]) -> None:
        if not op.results:
            return
        if not self._generic and (names := _separate_names(op, self._given)):
            for result, own in zip(op.results, names, strict=True):
                self._values[result] = self._unique(own, result, taken) if own else self._next("%")
            return
        wanted = None if self._generic else self._given.get(op.results[0]) or _suggested(op)
        name = self._unique(wanted, op.results[0], taken) if wanted else self._next("%")
        for index, result in enumerate(op.results):
            self._values[result] = name if len(op.results) == 1 else f"{name}#{index}"

    def _unique(self, wanted: str, value: SSAValue, taken: list[str]) -> str:
        """A name that is not taken. One that we make up avoids those that the user gave."""
        name = wanted
        while name in self._taken or (name in self._reserved and name != value.name_hint):
            name = wanted + self._next("_")
        self._taken.add(name)
        taken.append(name)
        return f"%{name}"
