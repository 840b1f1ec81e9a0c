"""What is not known of a chip is refused, and never taken from another chip."""

from dataclasses import asdict, replace

import pytest

from compiler.chip import Arch, Space
from compiler.diagnostics import CompileError
from compiler.targets import ARCH_NAMES
from compiler.targets.a3 import A3
from compiler.targets.a5 import A5
from tests.support import compiled, findings, kernel, statement

TILE = "!pto.tile_buf<vec, 8x64xf32>"
UNKNOWN = "works in the instruction set `z9`"


@pytest.fixture(autouse=True)
def new_instruction_set(monkeypatch):
    monkeypatch.setitem(ARCH_NAMES, "z9", replace(A5, name="z9", label="Z9", isa="z9"))


def test_a_description_must_give_every_field():
    fields = asdict(A3)
    del fields["event_ids"]
    with pytest.raises(TypeError, match="event_ids"):
        Arch(**fields)


def test_a_description_must_give_every_memory():
    memories = {space: memory for space, memory in A3.memories.items() if space is not Space.BIAS}
    with pytest.raises(ValueError, match="does not describe the memory `bias`"):
        replace(A3, memories=memories)


def test_a_description_cannot_have_event_ids_that_no_op_can_name():
    with pytest.raises(ValueError, match="1 to 8 event ids"):
        replace(A3, event_ids=9)


@pytest.mark.parametrize(
    "op",
    [
        "pto.tadd ins(%t, %t : {t}, {t}) outs(%u : {t})",  # its element types differ
        "pto.trsqrt ins(%t : {t}) outs(%u : {t})",  # its routine differs
    ],
)
def test_an_op_with_no_entry_is_refused_where_it_stands(op):
    text = statement(op, t=TILE, u=TILE)
    assert findings(text, "a5") == []
    (found,) = findings(text, "z9")
    assert found.code == "unsupported"
    assert found.message == f"pto-ls does not know how `{op.split()[0]}` {UNKNOWN}"


def test_what_differs_nowhere_still_compiles():
    assert "pipe_barrier(PIPE_MTE2)" in compiled(kernel("pto.barrier <PIPE_MTE2>"), "z9")


def test_a_back_end_with_no_entry_refuses():
    function = kernel("pto.set_intra_block <PIPE_V>, 0")
    text = f"module attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{\n{function}}}"
    assert "SET.INTRA.BLOCK" in compiled(text, "a5", backend="vpto", output="llvm")
    with pytest.raises(CompileError) as refusal:
        compiled(text, "z9", backend="vpto", output="llvm")
    (found,) = refusal.value.diagnostics
    assert found.code == "unsupported" and UNKNOWN in found.message
