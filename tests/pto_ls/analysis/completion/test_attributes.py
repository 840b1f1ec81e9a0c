import pytest

from tests.pto_ls.analysis.cursors import check_completion


@pytest.mark.parametrize(
    ("start", "before", "after"),
    [
        ("%x = pto.vlds %p[%n] {", "di", "dist = "),
        ("%x = pto.vlds %p[%n] {dist = ", '"NO', '"NORM"'),
        ("%x = pto.vlds %p[%n] {dist = ", '"NO$0"}', '"NORM"}'),
        ("%x = pto.reserve_buffer {\n", "$0\n}", "name = \n}"),
        ("pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <", "", "EVENT_ID0"),
        ("pto.barrier ", "#", "#pto.pipe<PIPE_S>"),
        ("%x = pto.vlds %p[%n] {note = ", "#pto.kernel_k", "#pto.kernel_kind<${1|cube,vector|}>"),
        ("%x = arith.cmpi ", "", "eq"),
        ("func.func private @f() attributes {", "pto.si$0}", "pto.simt_entry}"),
    ],
)
def test_the_best_suggestion(start, before, after):
    check_completion(start + before, start + after)
