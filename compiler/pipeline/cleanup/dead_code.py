"""Deletes what nothing depends on."""

from compiler.dialect.ir import Op, ops_in
from compiler.dialect.spec import Trait


def is_removable(op: Op) -> bool:
    """Whether the op could go if its results were unused."""
    if op.spec.is_pure:
        return True
    if op.results and Trait.ALLOCATES in op.spec.traits:
        # PyPTO gives every tile both. Its C++ shows them all, used or not, as that of ptoas does.
        return not (op.has("addr") and (op.has("valid_row") or op.has("valid_col")))
    if op.regions and Trait.RECURSIVE_EFFECTS in op.spec.traits:
        inner = (nested for region in op.regions for b in region.blocks for nested in ops_in(b))
        return all(_is_yield(nested) or is_removable(nested) for nested in inner)
    return bool(op.results) and op.is_plain_load


def _is_yield(op: Op) -> bool:
    return op.spec.is_terminator and not op.successors


def is_dead(op: Op) -> bool:
    for result in op.results:
        if result.first_use:
            return False
    return is_removable(op)


def remove_dead_code(root: Op) -> None:
    for region in root.regions:
        for block in reversed(region.blocks):
            for op in reversed(ops_in(block)):
                if is_dead(op):
                    op.remove()
                elif op.regions:
                    remove_dead_code(op)
