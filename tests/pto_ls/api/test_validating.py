from pathlib import Path

import pytest

from compiler.pipeline import manager
from pto_ls.api.validating import validate
from tests.support import example, kernel

ADD = example("add")


@pytest.fixture
def spoil(monkeypatch):
    """Makes a pass go wrong after its own work."""
    load = manager._load

    def spoil(culprit, damage):
        def spoiled(module, compilation):
            load(culprit)(module, compilation)
            damage(module)

        monkeypatch.setattr(
            manager, "_load", lambda name: spoiled if name == culprit else load(name)
        )

    return spoil


def add_to_itself(module):
    for op in module.nested("pto.tadd", "pto.vadd"):
        op.operands[1] = op.operands[0]


@pytest.mark.parametrize("backend", ["emitc", "vpto"])
@pytest.mark.parametrize("name", ["add", "matmul"])
def test_the_examples_keep_their_results(name, backend):
    (found,) = validate(example(name), sync="insert", backend=backend)
    assert (found.verdict, found.culprit, found.finding) == ("same", None, None), found.message


@pytest.mark.parametrize("culprit", ["pto-infer-layout", "vpto-mask-simplify"])
def test_the_first_pass_that_changes_the_numbers_is_named(spoil, culprit):
    spoil(culprit, add_to_itself)
    (found,) = validate(ADD, sync="insert", backend="vpto")
    assert (found.verdict, found.culprit) == ("different", culprit)
    assert "%sum[0, 0] is " in found.message
    assert "pto.tadd" in ADD.splitlines()[found.finding.line - 1]


def test_a_missing_flag_counts_though_the_numbers_agree(spoil):
    def drop_flags(module):
        for op in module.nested("pto.set_flag", "pto.wait_flag"):
            op.remove()

    spoil("pto-insert-sync", drop_flags)
    (found,) = validate(ADD, sync="insert")
    assert found.culprit == "pto-insert-sync" and "races" in found.message


def test_a_kernel_that_writes_nothing_is_not_validated():
    (found,) = validate(kernel(""))
    assert (found.verdict, found.finding.code) == ("undecided", "not-validated")


def test_compile_writes_nothing_that_fails_validation(pto_ls, spoil):
    Path("add.pto").write_text(ADD)
    command = "compile", "add.pto", "--enable-insert-sync", "--validate", "-o"
    assert "`@add` is validated" in pto_ls(*command, "good.cpp").err
    spoil("pto-plan-memory", add_to_itself)
    done = pto_ls(*command, "bad.cpp")
    assert done.status == 1 and "`pto-plan-memory` changes the results" in done.err
    assert [path.name for path in Path().glob("*.cpp")] == ["good.cpp"]
