import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pto_ls as api
from tests.support import example, kernel

ROOT = Path(__file__).parents[3]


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


def test_a_path_brings_its_configuration(tmp_path):
    (tmp_path / "a.pto").write_text(VPTO)
    (tmp_path / "pto-ls.toml").write_text('backend = "emitc"')
    assert [found.code for found in api.check(tmp_path / "a.pto")][:1] == ["wrong-backend"]


def test_bytes_may_be_bytecode():
    stored = (ROOT / "tests/compiler/emit/bytecode/add.ptobc").read_bytes()
    assert "TADD(" in api.compile(stored)
    assert [found.code for found in api.check(stored[:50])] == ["invalid-bytecode"]


def test_wrong_arguments_are_named():
    with pytest.raises(
        ValueError, match="sync is 'auto', but must be manual, insert, locks or barriers"
    ):
        api.compile("", sync="auto")
    with pytest.raises(TypeError, match="expected text"):
        api.check(None)
