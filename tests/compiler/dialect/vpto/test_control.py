"""Control registers and barriers."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes


@pytest.mark.parametrize(
    "op",
    [
        "%r = pto.get_ctrl : i64",
        "%r = pto.sbitset1 %i64, %48 : * -> i64",
        "pto.set_mov_pad_val %bf16 : *",
        "pto.set_loop_size_outtoub %1, %2 : *",
        "pto.set_atomic_bf16",
        'pto.mem_bar "VST_VLD"',
        'pto.dsb "DDR"',
        'pto.dcci %gm_i8 "ENTIRE_DATA_CACHE", "CACHELINE_OUT" : *',
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


def test_barrier_kind_is_also_read_as_an_attribute() -> None:
    assert codes("pto.mem_bar #pto.membar<VV_ALL>") == []


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("pto.set_mov_pad_val %i64 : *", "operand-type"),
        ('pto.dcci %l1_i8 "SINGLE_CACHE_LINE" : *', "memory-space"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]
