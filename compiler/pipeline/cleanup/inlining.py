"""Replaces calls with the bodies of the functions that they call."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, ops_in, symbols

_MOST_INLINED_OPS = 1_000_000  # helpers that each call the next twice grow without bound


def inline_call(call: Op, callee: Op) -> list[Op]:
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
    chosen = {name for name, op in functions.items() if op.regions[0].first_block and wanted(op)}
    budget = _MOST_INLINED_OPS
    for name, function in functions.items():
        calls = function.nested("func.call") if chosen else []
        waiting: list[tuple[Op, tuple[str, ...]]] = [(call, (name,)) for call in calls]
        while waiting:
            call, callers = waiting.pop()
            callee = call.attr("callee")
            if callee in chosen:
                if callee in callers:
                    message = f"`@{callee}` calls itself, so it cannot be inlined"
                    raise call.error("recursive-call", message)
                copies = [
                    op
                    for copy in inline_call(call, functions[callee])
                    for op in (copy, *copy.nested())
                ]
                waiting += [(op, (*callers, callee)) for op in copies if op.name == "func.call"]
                if (budget := budget - len(copies)) < 0:
                    message = f"inlining makes more than {_MOST_INLINED_OPS} ops"
                    raise call.error("limit-exceeded", message)
    used = (
        {
            op.attr(key)
            for op in module.nested()
            for key, value in op.attributes.items()
            if isinstance(value, SymbolAttr)
        }
        if chosen
        else set()
    )
    for name in chosen - used:
        if functions[name].attr("sym_visibility") == "private":
            functions[name].remove()
