"""A reader who meets the name of a class in one layer should not have to ask which class it is."""

import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_two_classes_of_one_layer_share_a_name():
    homes = defaultdict(list)
    for package in ("compiler", "pto_ls"):
        for path in (ROOT / package).rglob("*.py"):
            parts = path.relative_to(ROOT).parts
            layer = "/".join(parts[:-1][:2])
            for name in re.findall(r"(?m)^class (\w+)", path.read_text("utf-8")):
                homes[layer, name].append("/".join(parts))
    assert len(homes) > 100
    assert [paths for paths in homes.values() if len(paths) > 1] == []
