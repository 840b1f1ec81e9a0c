"""Which function calls which."""

from compiler.analysis.dominance import post_order
from compiler.chip import Pipe
from compiler.dialect.ir import Op, function_around, functions, ops_in, symbols
from compiler.dialect.standard.func import helper_pipe


class CallGraph:
    """The calls between the functions with a body, in a module and those inside it."""

    def __init__(self, module: Op) -> None:
        self.functions = functions(module)
        self.callee: dict[Op, Op] = {}  # of each call
        self.ops = {function: function.nested() for function in self.functions}  # as they are now
        self.calls = {f: [op for op in ops if op.spec.is_call] for f, ops in self.ops.items()}
        self._declaration: dict[Op, Op] = {}  # of each call whose callee has no body
        self._module = module
        self._run_by: dict[Op, list[Op]] = {}
        self._resolve(module)
        self.called = set(self.callee.values())

    def _resolve(self, module: Op) -> None:
        named = symbols(module)
        for member in ops_in(module.body):
            if member.spec.is_module:
                self._resolve(member)
            for call in self.calls.get(member, ()):
                if (callee := named.get(call.attr("callee"))) in self.calls:
                    self.callee[call] = callee
                elif callee:
                    self._declaration[call] = callee

    def pipe_of(self, call: Op) -> Pipe | None:
        """The one pipe of a callee that has no body, if it or a helper around the call says so."""
        marked = (self._declaration.get(call), function_around(call))
        pipes = (helper_pipe(function) for function in marked if function)
        return next(filter(None, pipes), None)

    def callees_of(self, function: Op) -> list[Op]:
        return [self.callee[call] for call in self.calls[function] if call in self.callee]

    def ops_run_by(self, function: Op) -> list[Op]:
        """The function, those that it calls directly or not, and all their ops."""
        if function not in self._run_by:
            reached = reversed(post_order(function, self.callees_of))
            self._run_by[function] = [op for each in reached for op in (each, *self.ops[each])]
        return self._run_by[function]

    def callees_first(self) -> list[Op]:
        """All functions, each after those that it calls, unless they call it back."""

        def following(op: Op) -> list[Op]:
            return self.functions if op is self._module else self.callees_of(op)

        return post_order(self._module, following)[:-1]
