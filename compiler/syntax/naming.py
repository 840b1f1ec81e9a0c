"""The names that MLIR gives values and blocks when it prints: `%arg0`, `%3#1`, `%c2_i16`."""

from xdsl.ir import Block, Region, SSAValue

from compiler.dialect import types
from compiler.dialect.attributes import IntAttr
from compiler.dialect.ir import Op, ops_in

# What is counted: values, arguments of entry blocks, and suffixes that settle a clash of names.
_COUNTED = ("%", "%arg", "_")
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


def _names_each_result(op: Op) -> bool:
    """An op that declares several results calls them by their roles: `%low, %high`."""
    kinds = op.spec.results.values()
    return len(kinds) > 1 and all(kind.most == 1 for kind in kinds)


class Names:
    """A region counts on from the one around it. Only in generic form do siblings differ."""

    def __init__(self, root: Op, generic: bool) -> None:
        self._generic = generic
        self._values: dict[SSAValue, str] = {}
        self._blocks: dict[Block, str] = {}
        self._taken: set[str] = set()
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
            taken: list[str] = []
            inner: list[Region] = []
            for number, block in enumerate(region.blocks):
                self._blocks[block] = f"^bb{number}"
                for argument in block.args:
                    self._values[argument] = self._next("%arg" if number == 0 else "%")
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
        if not self._generic and _names_each_result(op):
            for role in op.spec.results:
                for result in op.all(role):
                    self._values[result] = self._unique(role, taken)
            return
        suggested = None if self._generic else _suggested(op)
        name = self._unique(suggested, taken) if suggested else self._next("%")
        for index, result in enumerate(op.results):
            self._values[result] = name if len(op.results) == 1 else f"{name}#{index}"

    def _unique(self, suggested: str, taken: list[str]) -> str:
        name = f"%{suggested}"
        while name in self._taken:
            name = f"%{suggested}{self._next('_')}"
        self._taken.add(name)
        taken.append(name)
        return name
