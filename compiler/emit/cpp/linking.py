"""The names of a file's functions, and an order in which each is known when it is called."""

from collections import deque
from collections.abc import Mapping, Sequence

from compiler.diagnostics import CompileError
from compiler.dialect.ir import Op, calls_in
from compiler.emit.cpp.names import Names, can_name_function
from compiler.emit.functions import Symbol, has_body, is_kernel, symbol_of


def is_local(function: Op) -> bool:
    is_private = function.attr("sym_visibility") == "private"
    return is_private and has_body(function) and not is_kernel(function)


def function_names(functions: Sequence[Op]) -> dict[Symbol, str]:
    """Sibling modules share their public names, but may each have a private one of their own."""
    names = Names({function.string("sym_name") for function in functions})
    first_claims: dict[str, str] = {}  # from the name as written to that in C++
    found = {}
    for function in sorted(functions, key=is_local):
        name = function.string("sym_name")
        if name not in first_claims:
            spelled = first_claims[name] = name if can_name_function(name) else names.fresh(name)
        elif is_local(function):
            spelled = names.fresh(name)
        else:
            spelled = first_claims[name]
        found[symbol_of(function)] = spelled
    return found


def _definitions(functions: Sequence[Op], names: Mapping[Symbol, str]) -> dict[str, Op]:
    found: dict[str, Op] = {}
    for function in filter(has_body, functions):
        name = names[symbol_of(function)]
        if (other := found.setdefault(name, function)) is not function:
            message = f"two modules define `{name}`; rename one, or make it private"
            raise function.error("redefined-value", message, (other, "this is the other"))
    return found


def callees_first(functions: Sequence[Op], names: Mapping[Symbol, str]) -> list[Op]:
    """The declarations that nothing here defines, and then the definitions."""
    definitions = _definitions(functions, names)
    ordered = [function for function in functions if names[symbol_of(function)] not in definitions]
    callers: dict[Op, list[Op]] = {function: [] for function in definitions.values()}
    awaited: dict[Op, set[Op]] = {}
    for function in callers:
        called = (names[symbol_of(call, "callee")] for call in calls_in(function))
        awaited[function] = {definitions[name] for name in called if name in definitions}
        for callee in awaited[function]:
            callers[callee].append(function)
    ready = deque(function for function in callers if not awaited[function])
    while ready:
        callee = ready.popleft()
        ordered.append(callee)
        for caller in callers[callee]:
            awaited[caller].remove(callee)
            if not awaited[caller]:
                ready.append(caller)
    if stuck := next((function for function in callers if awaited[function]), None):
        raise _recursion(stuck, awaited)
    return ordered


def _recursion(function: Op, awaited: dict[Op, set[Op]]) -> CompileError:
    seen = set()
    while function not in seen:
        seen.add(function)
        function = min(awaited[function], key=lambda callee: callee.origin.span)
    message = (
        f"`@{function.string('sym_name')}` calls itself, directly or through other functions, "
        "but device code cannot recurse; write the repetition as an `scf.for`"
    )
    return function.error("recursive-call", message)
