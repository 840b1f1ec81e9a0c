import numpy as np
import pytest

import pto_ls
from tests.compiler.templates.lowering import around

KIND = "pto.kernel_kind = #pto.kernel_kind<vector>"
FINITE = np.finfo(np.float32).min


def run(attributes, op, *arrays, **tiles):
    text = around(op, **tiles).replace(KIND, attributes)
    found = pto_ls.run(pto_ls.parse(text, arch="a5"), "kernel", *arrays, 0, 0)
    return [finding.code for finding in found]


@pytest.mark.parametrize(
    ("attributes", "wanted", "warnings"),
    [
        ("", -np.inf, ["non-finite"]),
        (f'{KIND}, pto.backend = "emitc"', -np.inf, ["non-finite"]),
        ('pto.backend = "vpto"', FINITE, []),
        (KIND, FINITE, ["backend-dependent"]),
    ],
)
def test_padding_follows_the_back_end_of_the_file(attributes, wanted, warnings):
    a, dst = np.ones((2, 8), np.float32)
    tiles = {"a": "1x8xf32, valid=1x4", "dst": "1x8xf32, pad=3"}
    assert run(attributes, "pto.tfillpad ins(a) outs(dst)", a, dst, **tiles) == warnings
    assert dst[7] == wanted


@pytest.mark.parametrize(("attributes", "wanted"), [("", 44), ('pto.backend = "vpto"', 255)])
def test_an_integer_wraps_in_cpp_and_is_clamped_in_vpto(attributes, wanted):
    a, dst = np.full(32, 300, np.int32), np.zeros(32, np.uint8)
    assert not run(attributes, "pto.tcvt ins(a) outs(dst)", a, dst, a="1x32xi32", dst="1x32xui8")
    assert dst[0] == wanted
