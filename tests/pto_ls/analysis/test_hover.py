import pytest

from pto_ls.analysis.hover import hover
from tests.support import at_cursor, example, kernel


def shown(text, marked):
    found = hover(*at_cursor(text.replace(marked.replace("$0", ""), marked, 1)))
    return found.markdown if found else None


def test_a_view_shows_its_real_numbers_its_window_and_its_makers():
    assert shown(example("mistakes/widening"), "ins(%wi$0de").splitlines() == [
        "```pto",
        "%wide : !pto.partition_tensor_view<?x?xf32>",
        "```",
        "",
        "- **Shape:** 32 × 64 (rank 2)",
        "- **Strides:** 64, 1 (in elements)",
        "- **Layout:** ND, row after row (by its strides)",
        "- **Element:** `f32` (4 bytes)",
        "- **Size:** 8192 bytes (8 KiB)",
        "- **Window:** `%view[32:64, 0:64]` of 128 × 64",
        "- **Made by:** argument `%data` → `pto.make_tensor_view` `%view` → `pto.partition_view` `%part` → `builtin.unrealized_conversion_cast` `%wide`",
        "- **Here:** operand `src`: a partition view, read",
    ]


@pytest.mark.parametrize(
    ("name", "marked", "expected"),
    [
        ("softmax", ": !pto.tensor$0_view", "**Shape:** 64 × 128"),
        ("softmax", "%scr$0atch =", "**Address:** bytes 4096 to 8191"),
        ("softmax", "%per$0_row =", "**Valid:** 8 × 1"),
        ("softmax", "layout<n$0d>", "How a view's elements lie"),
        ("softmax", "pto.target$0_arch", "The chip to compile for"),
        (
            "matmul",
            "%a_$0l1 =",
            "NZ, boxes column after column, each row-major inside; a box is 16 × 16",
        ),
        ("add", "%le$0ft =", "left to the memory planner"),
        ("add", "pto.t$0add", "**Element types on A5:**"),
        ("add", "pto.t$0load", "`PIPE_MTE2`"),
        ("add", "@a$0dd", "**Core:** `vector`"),
        ("add", "%s$0um:", "`f32` (4 bytes) in global memory"),
        ("add", "%c2$056 =", "**Value:** 256 (0x100)"),
        ("add", "%a_p$0art =", "`%a_all[%row:+16, 0:256]` of `%rows` × 256"),
    ],
)
def test_hover(name, marked, expected):
    assert expected in shown(example(name), marked)


def test_a_counter_shows_its_range_even_below_a_broken_statement():
    body = "%c0 = arith.constant 0 : index\n%c4 = arith.constant 4 : index\n%c10 = arith.constant 10 : index\npto.tload ins(\nscf.for %i = %c0 to %c10 step %c4 {\n%j = arith.muli %i, %c4 : index\n}"
    assert "**Range:** 0 to 32" in shown(kernel(body), "%$0j")


def test_a_comment_stays_text():
    assert r"\[x\]\(command\:evil\) \<b\>" in shown(
        "// [x](command:evil) <b>\n" + kernel(""), "@ker$0nel"
    )
    assert shown(kernel("// %x", "%x: i32"), "// %$0x") is None
