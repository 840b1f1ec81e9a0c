import pytest

from tests.pto_ls.analysis.cursors import check_hover, hovered, marked
from tests.support import example


def test_a_view_shows_its_real_numbers_its_window_and_its_makers():
    assert hovered(marked(example("mistakes/widening"), "ins(%wi$0de")).splitlines() == [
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
    ("name", "words", "expected"),
    [
        ("softmax", ": !pto.tensor$0_view", "**Shape:** 64 × 128"),
        ("add", "%a_p$0art =", "`%a_all[%row:+16, 0:256]` of `%rows` × 256"),
    ],
)
def test_in_the_examples(name, words, expected):
    check_hover(marked(example(name), words), expected)


def test_a_window_gives_the_range_of_an_offset_that_moves():
    text = example("add").replace("to %rows", "to %c256")
    check_hover(marked(text, "%a_p$0art ="), "× 256, with `%row` (0 to 240)")
