"""Folds `pto.addptr` into its accesses: `op(addptr(base, A), O)` is `op(base, A + O)`."""

from compiler.analysis.integer_addresses import element_bytes
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, constant_of, producer
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.addresses.scalars import remove_unused


def run(module: Op, compilation: Compilation) -> None:
    replaced = []
    flattened: dict[Value, tuple[Value, Value]] = {}
    for op in module.nested():
        addressing: Addressing | None = op.spec.fact(Addressing)
        if not (addressing and addressing.offset and addressing.absorbs_addptr(op)):
            continue
        pointer, offset = op[addressing.base], op[addressing.offset]
        if producer(pointer, "pto.addptr") and element_bytes(pointer.type):
            base, distance = _flatten(pointer, flattened)
            op.set_operands(addressing.base, base)
            op.set_operands(addressing.offset, _added(op, distance, offset))
            replaced += [pointer, offset, distance]
    remove_unused(replaced)


def _flatten(pointer: Value, known: dict[Value, tuple[Value, Value]]) -> tuple[Value, Value]:
    """The start of a chain of `addptr`, and the distance from it. Each link is summed once."""
    chain, link = [], pointer
    while link not in known and (op := producer(link, "pto.addptr")):
        chain.append(op)
        link = op["ptr"]
    for op in reversed(chain):
        if op["ptr"] in known:
            base, distance = known[op["ptr"]]
            known[op.result] = base, _added(op, distance, op["offset"])
        else:
            known[op.result] = op["ptr"], op["offset"]
    return known[pointer]


def _added(user: Op, lhs: Value, rhs: Value) -> Value:
    return lhs if constant_of(rhs) == 0 else Builder.before(user).value("arith.addi", lhs, rhs)
