import inspect

import pytest

import pto_ls as api
from tests.support import kernel


def test_built_control_flow_computes():
    module = api.Module()
    with module.function("sum_below_three", "index", results=["index"]) as f:
        with f.loop(0, f.arguments[0], 1, f.constant(0)) as loop:
            is_small = f.op("arith.cmpi", loop.counter, 3, predicate="slt")
            with f.when(is_small, "index") as total:
                f.op("scf.yield", f.op("arith.addi", loop.carried[0], loop.counter))
            with f.otherwise():
                f.op("scf.yield", loop.carried)
            f.op("scf.yield", total)
        f.op("func.return", loop.results)
    assert api.run(api.parse(module), "sum_below_three", 10).results == [3]


def test_a_built_module_equals_its_text():
    module = api.Module()
    with module.function("kernel") as f, f.region("pto.vecscope"):
        f.op("pto.pset_b32", pattern="PAT_ALL", result="!pto.mask<b32>")
    text = kernel('pto.vecscope {\n %0 = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>\n}')
    assert str(api.parse(module, "a5")) == str(api.parse(text, "a5"))


def test_a_built_module_is_verified_and_names_the_python_line():
    module = api.Module()
    with module.function("f", "f32") as f:
        line = inspect.currentframe().f_lineno + 1
        f.op("arith.addi", f.arguments[0], 1)
    with pytest.raises(api.CompileError, match=rf"test_building.py:{line}:0\)$"):
        api.compile(module)


def _after_its_loop(f):
    with f.loop(0, 4) as loop:
        pass
    f.op("arith.addi", loop.counter, 1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda f: f.op("pto.tlaod"), "did you mean `pto.tload`"),
        (lambda f: f.op("arith.addi", 1), "`rhs` of `arith.addi` is missing"),
        (lambda f: f.op("arith.addi", 1, 2, 3), "takes only lhs and rhs"),
        (lambda f: f.op("arith.addi", 1, [2, 3]), "is given 2 values"),
        (lambda f: f.op("arith.addi", 1, right=2), "has no `right`"),
        (lambda f: f.op("arith.addf", 1.0, 2.0), "needs a value, not 1.0"),
        (lambda f: f.op("arith.cmpi", 1, 2, predicate="<"), "is 'eq', 'ne'"),
        (lambda f: f.op("arith.constant"), "`value` of `arith.constant` is missing"),
        (lambda f: f.op("func.call", callee=3), "is a symbol, not 3"),
        (lambda f: f.op("pto.alloc_tile"), "needs the type of its result"),
        (lambda f: f.op("pto.alloc_tile", result="!pto.tile_buf<"), "in '!pto.tile_buf<'"),
        (lambda f: f.constant(256, "i8"), "256 is no i8"),
        (lambda f: f.constant(0.5), "0.5 is no index"),
        (lambda f: f.otherwise().__enter__(), "directly follow"),
        (_after_its_loop, "a region that has ended"),
    ],
)
def test_a_mistake_in_building_is_named_at_once(mistake, message):
    with api.Module().function("f") as f, pytest.raises((TypeError, ValueError), match=message):
        mistake(f)
