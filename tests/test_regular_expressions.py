"""Python before 3.11.5, which Debian 12 ships, mismatches a group that is repeated possessively."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_group_is_repeated_possessively() -> None:
    sources = [*ROOT.glob("compiler/**/*.lark"), *ROOT.glob("compiler/**/*.py")]
    sources += ROOT.glob("pto_ls/**/*.py")
    assert sources
    assert [path for path in sources if re.search(r"\)[*+?]\+", path.read_text("utf-8"))] == []
