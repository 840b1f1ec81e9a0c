import re
from pathlib import Path

import pytest

from pto_ls.flags import FLAGS, UsageError, parse_flags


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        ("-pto-arch a5 --pto-level=level3", {"arch": "a5", "level": "level3"}),
        ("--enable-insert-sync=1 --emit-vpto=false", {"sync": "insert"}),
        ("-enable-insert-sync=False", {"sync": "manual"}),
        ("--mlir-print-ir-after=a,b --mlir-print-ir-after c", {"print_after": ("a", "b", "c")}),
    ],
)
def test_flags_are_read_in_all_their_spellings(words, settings):
    assert parse_flags(words.split()).settings == settings


def test_two_sync_modes_exclude_each_other():
    with pytest.raises(UsageError, match="exclude each other"):
        parse_flags(["--enable-insert-sync", "--enable-inject-barrier-all-sync"])


def test_the_manual_names_every_flag():
    manual = (Path(__file__).parents[2] / "docs/compatibility.md").read_text("utf-8")
    # A row may shorten its later flags to their ends, as in `--print-before`, `-after`.
    written = re.findall(r"`-(-?[\w-]+)", manual.replace("[-display]", "`, `-display"))
    assert [name for name in FLAGS if not any(f"-{name}".endswith(end) for end in written)] == []
