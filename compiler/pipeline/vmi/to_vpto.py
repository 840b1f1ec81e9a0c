"""Replaces logical vectors and masks by the registers that hold them, and their ops by VPTO's."""

from collections.abc import Sequence

from compiler.analysis.integers import integers_of_ir
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import FunctionType, Type, VmiMaskType, VmiVectorType
from compiler.dialect.vmi.layouts import register_count
from compiler.integers.domain import Integer
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vmi.assign_layouts import assign_layouts
from compiler.pipeline.vmi.logical_values import holds_logical_values, logical_types
from compiler.pipeline.vmi.lowering import (
    conversions,
    lanes,
    lanewise,
    loads,
    masks,
    reductions,
    stores,
)
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, part_type
from compiler.pipeline.vmi.one_to_n import Expansion, Parts

_LOWERINGS = {
    f"pto.vmi.{name}": lower
    for family in (conversions, lanes, lanewise, loads, masks, reductions, stores)
    for names, lower in family.LOWERINGS.items()
    for name in names.split()
}


def run(module: Op, compilation: Compilation) -> None:
    if not holds_logical_values(module):
        return
    assign_layouts(module, compilation)
    _check_boundaries(module)
    expansion = Expansion(_part_types)
    known_masks: dict[Value, tuple[bool, ...]] = {}
    # Loops cannot be followed while they are being rebuilt, so this is asked beforehand.
    integers = _operand_integers(module)

    def rewrite(op: Op) -> Sequence[Parts] | None:
        if op.spec.level != "vmi":
            return None
        known = integers_of_ir(dict(zip(op.operands, integers[op], strict=True)))
        emit = PartEmitter(op, expansion.parts, known_masks, known)
        results = zip(op.results, _LOWERINGS[op.name](emit, op), strict=True)
        return [[emit.cast(part, part_type(r.type)) for part in parts] for r, parts in results]

    expansion.run(module, rewrite)
    remove_dead_code(module)


def _operand_integers(module: Op) -> dict[Op, list[Integer]]:
    integers = integers_of_ir()
    ops = (op for op in module.nested() if op.spec.level == "vmi")
    return {op: [integers.of(operand) for operand in op.operands] for op in ops}


def _part_types(type: Type) -> list[Type] | None:
    if isinstance(type, VmiVectorType | VmiMaskType):
        return [part_type(type)] * register_count(type)
    return None


def _check_boundaries(module: Op) -> None:
    """Refuses calls of which only one side can be seen, since a layout is chosen from both."""
    for op in module.nested():
        if op.spec.is_function:
            for type in logical_types(op.attr("function_type")):
                if not type.layout:
                    message = (
                        f"`@{op.attr('sym_name')}` has no body from which to choose a layout for "
                        f"{type}; write the layout in the type"
                    )
                    raise op.error("vmi-layout", message)
        for value in (*op.operands, *op.results):
            if isinstance(value.type, FunctionType) and logical_types(value.type):
                raise op.unsupported("of a function that takes or gives logical vectors")
