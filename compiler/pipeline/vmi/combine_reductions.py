"""Reduces once where several registers are reduced under one mask and the results are combined.

    vadd(vcadd(a, m), vcadd(b, m))    becomes    vcadd(vadd(a, b, m), m)

Masks that may differ keep the longer form.
"""

from collections.abc import Hashable
from functools import reduce

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, producer
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.masks import pattern_of

_REDUCTIONS = {
    f"pto.v{name}": (f"pto.vc{name}", f"pto.vcg{name}") for name in ("add", "max", "min")
}


def run(module: Op, compilation: Compilation) -> None:
    ops = module.nested()
    kinds = {name for names in _REDUCTIONS.values() for name in names}
    if sum(op.name in kinds for op in ops) < 2:
        return
    inner: set[Op] = set()
    for op in reversed(ops):  # the root of a tree comes after the rest of it
        if op.name in _REDUCTIONS and op not in inner:
            _combine(op, _leaves(op, inner))
    remove_dead_code(module)


def _identity(mask: Value) -> Hashable:
    """A key that is equal only for masks that are sure to be the same."""
    pattern = pattern_of(mask)
    return (mask.type, pattern) if pattern else mask


def _leaves(root: Op, inner: set[Op]) -> list[Value]:
    """What the tree of like ops under `root` combines, from left to right."""
    leaves, waiting = [], [root["rhs"], root["lhs"]]
    while waiting:
        value = waiting.pop()
        op = producer(value, root.name)
        if op and _is_only_for(root, op) and _identity(op["mask"]) == _identity(root["mask"]):
            inner.add(op)
            waiting += [op["rhs"], op["lhs"]]
        else:
            leaves.append(value)
    return leaves


def _is_only_for(root: Op, op: Op) -> bool:
    return op.parent is root.parent and bool(op.result.has_one_use())


def _combine(root: Op, leaves: list[Value]) -> None:
    found = [producer(leaf, *_REDUCTIONS[root.name]) for leaf in leaves]
    reductions = [op for op in found if op and _is_only_for(root, op)]
    if len(reductions) < 2 or len({(op.name, _identity(op["mask"])) for op in reductions}) > 1:
        return
    first, type = reductions[0], root.result.type
    pattern = "PAT_VL8" if first.name.startswith("pto.vcg") else "PAT_VL1"
    covers_results = _identity(root["mask"]) == (first["mask"].type, pattern)
    widens = any(op["input"].type != type for op in reductions)
    if widens or not covers_results:
        return
    build, merged = Builder.before(root), {op.result for op in reductions}
    others = [leaf for leaf in leaves if leaf not in merged]

    def fold(values: list[Value], mask: Value) -> Value:
        return reduce(lambda lhs, rhs: build.value(root.name, lhs, rhs, mask, result=type), values)

    # An accumulation names its newest term first.
    inputs = [op["input"] for op in (reversed(reductions) if others else reductions)]
    total = build.value(first.name, fold(inputs, first["mask"]), first["mask"], result=type)
    if not others and first.name in ("pto.vcmax", "pto.vcmin"):
        others = [total]  # combined with itself, it loses the index in lane 1
    root.replace_with(fold([total, *others], root["mask"]))
