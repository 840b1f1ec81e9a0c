"""Replaces calls with the bodies of the functions that they call."""

from collections.abc import Callable, Iterable

from compiler.analysis.dominance import post_order
from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, ops_in, symbols

_MOST_INLINED_OPS = 1_000_000  # helpers that each call the next twice grow without bound


def _inline_call(call: Op, callee: Op) -> list[Op]:
    """Gives the copies of the callee's ops. They keep their origins, so findings point there."""
    if len(callee.regions[0].blocks) > 1:
        raise call.unsupported("of a helper with several blocks, which has to be inlined")
    values: dict[Value, Value] = dict(zip(callee.body.args, call.operands, strict=True))
    *body, ending = ops_in(callee.body)
    builder = Builder.before(call)
    copies = [builder.insert(op.clone(values)) for op in body]
    call.replace_with(*(values[value] for value in ending.operands))
    return copies


def inline_calls(module: Op, wanted: Callable[[Op], bool]) -> None:
    """Inline every function that is `wanted`, and delete the private ones that end up unused."""
    for inner in ops_in(module.body):
        if inner.spec.is_module:
            inline_calls(inner, wanted)
    functions = {name: op for name, op in symbols(module).items() if op.spec.is_function}
    chosen = {name: op for name, op in functions.items() if op.regions[0].blocks and wanted(op)}
    if not chosen:
        return
    # Nothing is inlined into a helper that will go: for a chain of them that would be quadratic.
    unused = {name: op for name, op in chosen.items() if op.attr("sym_visibility") == "private"}
    kept = [op for op in ops_in(module.body) if op.attr("sym_name") not in unused]
    growth, budget = _Growth(chosen), _MOST_INLINED_OPS
    for member in kept:  # the list grows
        if member.spec.is_function:
            calls = _calls_in([member], chosen)
            for call in calls:
                if (budget := budget - growth.of(call)) < 0:
                    message = f"inlining this call makes more than {_MOST_INLINED_OPS:,} ops"
                    raise call.error("limit-exceeded", message)
            while calls:
                call = calls.pop()
                calls += _calls_in(_inline_call(call, chosen[call.attr("callee")]), chosen)
        kept += [unused.pop(name) for name in _symbols_in(member) if name in unused]
    for helper in unused.values():
        helper.remove()


def _calls_in(ops: Iterable[Op], chosen: dict[str, Op]) -> list[Op]:
    inner = (each for op in ops for each in (op, *op.nested()))
    return [op for op in inner if op.spec.is_call and op.attr("callee") in chosen]


class _Growth:
    """Counts the ops that inlining a call would make, without making them."""

    def __init__(self, chosen: dict[str, Op]) -> None:
        self._chosen = chosen
        self._sizes: dict[str, int] = {}  # of each helper, with all that is inlined into it

    def of(self, call: Op) -> int:
        """Refuses a call that leads to recursion."""
        name: str = call.attr("callee")
        if name not in self._sizes:
            for helper in post_order(name, self._uncounted_callees):
                self._sizes[helper] = self._size(self._chosen[helper])
        return self._sizes[name]

    def _uncounted_callees(self, name: str) -> list[str]:
        callees = (call.attr("callee") for call in _calls_in([self._chosen[name]], self._chosen))
        return [callee for callee in callees if callee not in self._sizes]

    def _size(self, helper: Op) -> int:
        size = len(helper.nested()) - 1  # its `return` is not copied
        for call in _calls_in([helper], self._chosen):
            # Callees are counted first, so one that is missing is on the way to this call.
            if (name := call.attr("callee")) not in self._sizes:
                message = f"`@{name}` calls itself, so it cannot be inlined"
                raise call.error("recursive-call", message)
            size += self._sizes[name]
        return min(size, _MOST_INLINED_OPS + 1)


def _symbols_in(member: Op) -> list[str]:
    attributes = (value for op in (member, *member.nested()) for value in op.attributes.values())
    return [symbol.value for symbol in attributes if isinstance(symbol, SymbolAttr)]
