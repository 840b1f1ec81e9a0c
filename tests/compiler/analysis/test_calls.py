from compiler.analysis.calls import CallGraph
from tests.support import module_of


def function(name, *callees):
    calls = "".join(f"func.call @{callee}() : () -> ()\n" for callee in callees)
    return f"func.func @{name}() {{\n{calls}return\n}}\n"


def test_callees_come_first_and_each_module_has_its_own_names():
    first = function("a", "b", "outside") + function("b", "c") + function("c", "b")
    text = f"module {{\nmodule {{\nfunc.func private @outside()\n{first}}}\nmodule {{\n{function('b')}}}\n}}"
    calls = CallGraph(module_of(text))
    assert [op.attr("sym_name") for op in calls.callees_first()] == ["c", "b", "a", "b"]
    assert [op in calls.called for op in calls.functions] == [False, True, True, False]
