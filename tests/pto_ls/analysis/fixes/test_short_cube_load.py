from tests.pto_ls.analysis.cursors import fixed
from tests.support import kernel

TYPES = "!pto.ptr<f16, l1>, !pto.ptr<f16, l0a>, i64, i64"
ARGUMENTS = "%s: !pto.ptr<f16, l1>, %t: !pto.ptr<f16, l0a>, %n: i64"


def test_the_dropped_form_is_brought_up_to_date():
    before = f"pto.mte_l1_l0a %s, %t, %n, %n : {TYPES}"
    after = f"""
        %c0_i64 = arith.constant 0 : i64
        pto.mte_l1_l0a %s, %t, %n, %n, %c0_i64, %c0_i64 : {TYPES}, i64, i64"""
    assert fixed(kernel(before, ARGUMENTS), arch="a5", backend="vpto") == kernel(after, ARGUMENTS)
