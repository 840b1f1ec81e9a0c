import pytest

from tests.compiler.pipeline.vpto.lowering import names
from tests.compiler.simulator.tile_kernels import fault_of
from tests.support import codes, compiled, kernel

BOTH_CORES = kernel(
    """
    pto.section.cube { pto.barrier <PIPE_M> }
    pto.section.vector { pto.set_atomic_none }
    pto.barrier <PIPE_ALL>
    """,
    attributes="pto.kernel",
)


def child(backend, name):
    attributes = f'pto.backend = "{backend}", pto.kernel_kind = #pto.kernel_kind<vector>'
    return f"module attributes {{{attributes}}} {{ func.func @{name}() {{ return }} }}"


def test_each_core_gets_its_sections_and_the_code_around_them():
    text = compiled(BOTH_CORES, "a5", backend="vpto", output="vpto")
    _, vector, cube = text.split("#pto.kernel_kind")
    assert vector.startswith("<vector>")
    assert names(vector) == "get_ctrl set_ctrl barrier"
    assert names(cube) == "barrier barrier"
    assert compiled(text, "a5", output="vpto") == text


def test_a_device_object_needs_a_toolchain_but_checking_says_nothing():
    code, message = fault_of(compiled, BOTH_CORES, "a5", backend="vpto")
    assert code == "unsupported"
    assert "`pto-ls compile`" in message
    assert codes(BOTH_CORES, "a5", "pipeline", backend="vpto") == []


def test_children_choose_the_back_end():
    text = f"module {{ {child('vpto', 'f')} {child('vpto', 'g')} }}"
    assert compiled(text, "a5", output="vpto").count("func.func") == 2


def test_children_with_different_back_ends_are_checked_but_not_linked():
    text = f"module {{ {child('vpto', 'f')} {child('emitc', 'g')} }}"
    assert codes(text, "a5", "pipeline") == []
    assert fault_of(compiled, text, "a5")[0] == "unsupported"


def test_vpto_output_needs_the_vpto_back_end():
    assert fault_of(compiled, BOTH_CORES, "a5", output="vpto")[0] == "wrong-backend"


@pytest.mark.parametrize(
    "members",
    [child("vpto", "f") + " func.func @g() { return }", "module { func.func @f() { return } }"],
    ids=["a function beside a module", "no kind of core"],
)
def test_modules_that_do_not_say_which_core_runs_what(members):
    text = f"module {{ {members} }}"
    assert fault_of(compiled, text, "a5", backend="vpto", output="vpto")[0] == "kernel-kind"
