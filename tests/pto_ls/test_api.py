import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pto_ls as api
from tests.support import example, kernel

ROOT = Path(__file__).parent.parent.parent
LEFT_TILE = kernel("%t = pto.alloc_tile : !pto.tile_buf<left, 16x16xf16, slayout=row_major>")
VPTO = kernel('pto.vecscope {\n %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>\n}')


def test_the_examples_of_the_manual_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python-api.md").read_text("utf-8"), re.S)
    assert len(blocks) > 3
    exec("\n".join(blocks), {})


def test_importing_the_package_loads_no_compiler():
    code = "import sys, pto_ls; sys.exit('compiler' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
    assert all(getattr(api, name) for name in api.__all__)


def test_compile_gives_what_the_command_writes(pto_ls):
    done = pto_ls("compile", "--enable-insert-sync", stdin=example("add"))
    assert api.compile(example("add"), sync="insert") == done.out


def test_a_program_remembers_its_arch():
    program = api.parse(LEFT_TILE, arch="a5")
    assert 'target_arch = "a5"' in api.compile(program, output="pto-ir")
    assert api.compile(program, arch="a3") == api.compile(LEFT_TILE)


def test_a_refusal_by_a_pass_has_its_line():
    with pytest.raises(api.CompileError, match=r"^line 13, column 5: view-widening: ") as raised:
        api.compile(example("mistakes/widening"))
    assert raised.value.diagnostics[0].line == 13


def test_a_fault_in_a_run_has_its_line():
    short = np.zeros(4, np.float32)
    with pytest.raises(api.CompileError, match=r"line 22, column 7: "):
        api.run(api.parse(example("add")), "add", short, short, short, 16)


def test_an_op_that_was_not_read_is_refused():
    with pytest.raises(api.CompileError, match="line 2, column 3: unsupported"):
        api.parse(kernel("affine.for %i = 0 to 4 {\n}"))


def test_check_chooses_options_as_the_command_does(tmp_path):
    assert api.check(VPTO) == []
    assert [found.code for found in api.check(VPTO, arch="a5", isolated=True)] == ["wrong-backend"]
    (tmp_path / "pto-ls.toml").write_text('backend = "emitc"')
    assert [found.code for found in api.check(VPTO, path=tmp_path / "k.pto")] == ["wrong-backend"]
    assert api.check(VPTO, path=tmp_path / "k.pto", backend="vpto") == []


def test_bytes_may_be_bytecode():
    stored = (ROOT / "tests/compiler/emit/bytecode/add.ptobc").read_bytes()
    assert "TADD(" in api.compile(stored)
    assert [found.code for found in api.check(stored[:50])] == ["invalid-bytecode"]


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="sync is 'auto', but must be manual, insert or barriers"):
        api.compile("", sync="auto")
    with pytest.raises(TypeError, match="expected text"):
        api.check(Path("add.pto"))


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
    assert str(api.parse(module, "a5")) == str(api.parse(VPTO, "a5"))


def test_a_built_module_is_verified_and_names_the_python_line():
    module = api.Module()
    with module.function("f", "f32") as f:
        line = inspect.currentframe().f_lineno + 1
        f.op("arith.addi", f.arguments[0], 1)
    with pytest.raises(api.CompileError, match=rf"test_api.py:{line}:0\)$"):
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
