from tests.pto_ls.analysis.cursors import check_action, marked
from tests.support import kernel

CONSTANT, BARRIER = "%a = arith.constant 1 : i32\n", "pto.barrier <PIPE_ALL>"
TEXT = kernel(f"{CONSTANT}%b = arith.addi %a, %a : i32\n{BARRIER}")


def test_one_value_goes():
    check_action("Remove `%b`", marked(TEXT, "%$0b ="), kernel(CONSTANT + BARRIER))


def test_a_value_that_only_unused_ones_use_goes_only_with_them():
    check_action("Remove `%a`", marked(TEXT, "%$0a ="), None)
    check_action("Remove all 2", marked(TEXT, "%$0a ="), kernel(BARRIER))
