"""The instructions of A2/A3 that compute straight on UB."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

STRIDES = "%1, %1, %1, %8, %8"


@pytest.mark.parametrize(
    "op",
    [
        f"pto.ub.vadd %ub_f32, %ub_f32, %ub_f32, {STRIDES}, %1, %8 : *",
        f"pto.ub.vdup %ub_f32, %0, {STRIDES} : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        (f"pto.ub.vexp %ub_f32, %gm_f32, {STRIDES} : *", "memory-space"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]
