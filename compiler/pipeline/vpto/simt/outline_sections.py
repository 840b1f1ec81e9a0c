"""Moves each `pto.section.simt` into a function of its own, and launches that."""

from itertools import count
from math import prod

from xdsl.ir import Region

from compiler.chip import MOST_THREADS
from compiler.dialect.attributes import UNIT, int_attr
from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.ir import (
    Op,
    Value,
    arguments_of,
    block_of,
    module_around,
    named,
    new_block,
    ops_in,
    producer,
    symbols,
)
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.types import I32, FunctionType
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    numbers = count()
    taken: dict[Op, set[str]] = {}
    for section in module.nested("pto.section.simt"):
        home = module_around(section)
        assert home
        if home not in taken:
            taken[home] = set(symbols(home))
        names = (f"{section.inherited('sym_name')}_simt_{number}" for number in numbers)
        _outline(section, home, next(name for name in names if name not in taken[home]))


def dimensions(section: Op) -> list[int]:
    return [section.attr(f"dim{axis}") for axis in "XYZ"]


def _captures(section: Op) -> list[Value]:
    inner = section.nested()
    blocks = {op.parent for op in inner}
    used = (value for op in inner for value in op.operands if block_of(value) not in blocks)
    return list(dict.fromkeys(used))


def _outline(section: Op, home: Op, name: str) -> None:
    threads = prod(dimensions(section))
    if not 0 < threads <= MOST_THREADS:
        message = f"the section launches {threads} threads, but a core runs 1 to {MOST_THREADS}"
        raise section.error("attribute-value", message)
    constants = {
        value: producer(value, "arith.constant", "llvm.mlir.constant")
        for value in _captures(section)
    }
    arguments = [value for value, constant in constants.items() if constant is None]
    body = Builder(new_block(types_of(arguments)), section.origin)
    values: dict[Value, Value] = {
        value: named(argument, value.name_hint)
        for value, argument in zip(arguments, arguments_of(body.block), strict=True)
    }
    for op in (*filter(None, constants.values()), *ops_in(section.body)):
        body.insert(op.clone(values))
    body.op("func.return")
    function = Builder(home.body, section.origin).op(
        "func.func",
        sym_name=name,
        sym_visibility="private",
        function_type=FunctionType(types_of(arguments), ()),
        regions=[Region(body.block)],
    )
    function.attributes |= {SIMT_ENTRY: UNIT, "pto.simt_max_threads": int_attr(threads, I32)}
    launch = Builder.before(section)
    sizes = (launch.constant(size, I32) for size in dimensions(section))
    launch.op("pto.simt_launch", *sizes, arguments, callee=name)
    section.remove()
