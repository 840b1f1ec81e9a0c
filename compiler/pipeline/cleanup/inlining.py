"""Replaces calls with the bodies of the functions that they call."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, ops_in, symbols

_MOST_INLINED_OPS = 1_000_000  # helpers that each call the next twice grow without bound


def _inline_call(call: Op, callee: Op) -> list[Op]:
    """The copies keep their origins, so a finding points into the helper. Gives the copies."""
    if len(callee.regions[0].blocks) > 1:
        raise call.unsupported("of a helper with several blocks, which has to be inlined")
    values: dict[SSAValue, SSAValue] = dict(zip(callee.body.args, call.operands, strict=True))
    *body, ending = ops_in(callee.body)
    builder = Builder.before(call)
    copies = [builder.insert(op.clone(values)) for op in body]
    call.replace_with(*(values[value] for value in ending.operands))
    return copies


def inline_calls(module: Op, wanted: Callable[[Op], bool]) -> None:
    """Inline every function that is `wanted`, and delete the private ones that end up unused."""
    for inner in ops_in(module.body):
        if inner.name == "builtin.module":
            inline_calls(inner, wanted)
    functions = {name: op for name, op in symbols(module).items() if op.name == "func.func"}
    chosen = {name: op for name, op in functions.items() if op.regions[0].blocks and wanted(op)}
    if not chosen:
        return
    # Nothing is inlined into a helper that will go: for a chain of them that would be quadratic.
    unused = {name: op for name, op in chosen.items() if op.attr("sym_visibility") == "private"}
    kept = [op for op in ops_in(module.body) if op.attr("sym_name") not in unused]
    budget = _MOST_INLINED_OPS
    for member in kept:  # the list grows
        if member.name == "func.func":
            budget = _inline_into(member, chosen, budget)
        kept += [unused.pop(name) for name in _symbols_in(member) if name in unused]
    for helper in unused.values():
        helper.remove()


def _inline_into(function: Op, chosen: dict[str, Op], budget: int) -> int:
    """Gives how many more ops may be made."""
    callers = [function.attr("sym_name")]  # whose bodies hold the call at hand, outermost first
    waiting = [(call, 1) for call in function.nested("func.call")]
    while waiting:
        call, depth = waiting.pop()
        if (name := call.attr("callee")) not in chosen:
            continue
        del callers[depth:]
        if name in callers:
            raise call.error("recursive-call", f"`@{name}` calls itself, so it cannot be inlined")
        callers.append(name)
        copies = [op for copy in _inline_call(call, chosen[name]) for op in (copy, *copy.nested())]
        waiting += [(op, depth + 1) for op in copies if op.name == "func.call"]
        if (budget := budget - len(copies)) < 0:
            raise call.error("limit-exceeded", f"inlining makes more than {_MOST_INLINED_OPS} ops")
    return budget


def _symbols_in(member: Op) -> list[str]:
    attributes = (value for op in (member, *member.nested()) for value in op.attributes.values())
    return [symbol.value for symbol in attributes if isinstance(symbol, SymbolAttr)]
