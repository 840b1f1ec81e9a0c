"""Deletes what nothing depends on."""

from compiler.dialect.ir import Op, ops_in
from compiler.dialect.kinds import Effect

_STRUCTURED = ("scf.for", "scf.if", "scf.index_switch", "scf.execute_region")
_ALLOCATIONS = ("pto.alloc_tile", "pto.alloc_multi_tile", "memref.alloc", "memref.alloca")


def is_removable(op: Op) -> bool:
    """Whether it could go if its results were unused."""
    if op.spec.is_pure:
        return True
    if op.name in _ALLOCATIONS:
        # PyPTO gives every tile both. Its C++ shows them all, used or not, as that of ptoas does.
        return not (op.has("addr") and (op.has("valid_row") or op.has("valid_col")))
    if op.name in _STRUCTURED:
        inner = (nested for region in op.regions for b in region.blocks for nested in ops_in(b))
        return all(nested.name == "scf.yield" or is_removable(nested) for nested in inner)
    return (
        bool(op.results)
        and {effect for _, _, effect in op.effects()} == {Effect.READ}
        and _is_plain_load(op)
    )


def _is_plain_load(op: Op) -> bool:
    # A tile op that only reads, such as a test of a signal, may still wait or talk to other cores.
    return op.spec.level != "tile" or op.is_scalar_access


def is_dead(op: Op) -> bool:
    return all(result.first_use is None for result in op.results) and is_removable(op)


def remove_dead_code(root: Op) -> None:
    for region in root.regions:
        for block in reversed(region.blocks):
            for op in reversed(ops_in(block)):
                if is_dead(op):
                    op.remove()
                elif op.regions:
                    remove_dead_code(op)
