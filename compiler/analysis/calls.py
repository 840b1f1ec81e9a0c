"""Which function calls which."""

from compiler.analysis.dominance import post_order
from compiler.dialect.ir import Op, functions, ops_in, symbols


class CallGraph:
    """Of a module and those inside it. A function that is only declared is not in it."""

    def __init__(self, module: Op) -> None:
        self.functions = functions(module)
        self.callee: dict[Op, Op] = {}  # of each call
        self.calls = {function: function.nested("func.call") for function in self.functions}
        self._module = module
        self._resolve(module)
        self.called = set(self.callee.values())

    def _resolve(self, module: Op) -> None:
        named = symbols(module)
        for member in ops_in(module.body):
            if member.name == "builtin.module":
                self._resolve(member)
            for call in self.calls.get(member, ()):
                if (callee := named.get(call.attr("callee"))) in self.calls:
                    self.callee[call] = callee

    def callees_of(self, function: Op) -> list[Op]:
        return [self.callee[call] for call in self.calls[function] if call in self.callee]

    def callees_first(self) -> list[Op]:
        """Each function comes after those that it calls, unless they call it back."""

        def following(op: Op) -> list[Op]:
            return self.functions if op is self._module else self.callees_of(op)

        return post_order(self._module, following)[:-1]
