import pytest

from tests.compiler.templates.lowering import PRECISE, check


@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "rsqrt"])
def test_precise_functions(name):
    op = f"pto.t{name} ins(a{', tmp' * (name == 'rsqrt')}) outs(dst) {PRECISE % name}"
    check(
        op,
        a="1x8xf32",
        tmp="1x8xf32",
        dst="1x8xf32",
        given={"a": [1e-42, 3e-39, 2.0, -88.0]},
        rtol=1e-6,
    )
