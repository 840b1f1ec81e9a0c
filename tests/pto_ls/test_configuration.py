import json
import re
from pathlib import Path

import pytest

from pto_ls.configuration import check_settings
from pto_ls.flags import UsageError
from tests.pto_ls.cli.samples import BROKEN, FIXABLE, ONLY_A5, UNTIDY, reported, save
from tests.support import statement


def test_flags_beat_the_configuration_which_beats_the_run_line(pto_ls):
    save({"k/a.pto": "// RUN: ptoas %s \\\n// RUN: --pto-arch=a5 | FileCheck\n" + ONLY_A5})
    assert (pto_ls("--check").status, pto_ls("--check", "--isolated").status) == (0, 1)
    save(
        {
            "pyproject.toml": '[tool.pto-ls]\narch = "a5"\n[[tool.pto-ls.overrides]]\npaths = ["k/"]\narch = "a3"'
        }
    )
    assert (pto_ls("--check").status, pto_ls("--check", "-pto-arch=A5").status) == (1, 0)


UNTIL_0_64 = statement("%x = pto.load_scalar %p[%i] : {p} -> f32", p="!pto.ptr<f32>", i="index")


def test_the_release_of_ptoas_is_a_key_that_overrides_and_flags_beat(pto_ls):
    toml = 'ptoas-version = "0.64"\n[[overrides]]\npaths = ["old/"]\nptoas-version = "0.60"'
    save({"a.pto": UNTIL_0_64, "old/a.pto": UNTIL_0_64, "pto-ls.toml": toml})
    assert "[wrong-version]" in pto_ls("--check", "a.pto").out
    assert pto_ls("--check", "old").status == 0
    assert pto_ls("--check", "a.pto", "--ptoas-version=0.61").status == 0


@pytest.mark.parametrize(("value", "why"), [("0.60", "in quotes"), ('"0.12"', "from 0.57 on")])
def test_a_release_that_is_none_is_bad_usage(pto_ls, value, why):
    save({"a.pto": UNTIL_0_64, "pto-ls.toml": f"ptoas-version = {value}"})
    done = pto_ls("--check")
    assert (done.status, why in done.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("pto-ls.toml", '# arch\narch = "a9"', 2),
        ("pto-ls.toml", 'arch = "a5"\nlevel level\nsync = "insert"', 2),
        ("pto-ls.toml", 'arch = "a5"\nignore = [\n', 2),
        ("pto-ls.toml", 'arch = "a5"\n[[overrides]]\npaths = ["x"]\narch = "a9"', 4),
        ("pyproject.toml", "[tool.other]\narc = 1\n[tool.pto-ls]\narc = 1", 4),
    ],
)
def test_a_broken_configuration_is_a_finding_that_hides_no_other(pto_ls, name, text, line):
    save({name: text, "a.pto": BROKEN, "b.pto": FIXABLE})
    done = pto_ls("--check", "--format=json", "a.pto")
    assert reported(done) == [(name, "invalid-configuration"), ("a.pto", "unknown-op")]
    assert (done.status, json.loads(done.out)[0]["line"]) == (2, line)
    assert (pto_ls("--check", "--fix").status, Path("b.pto").read_text()) == (2, FIXABLE)


def test_the_pre_commit_hooks_leave_out_what_is_excluded(pto_ls):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    check, fmt = (entry.split() for entry in re.findall("entry: pto-ls (.*)", hooks))
    save({"pto-ls.toml": 'exclude = ["old/"]', "old/a.pto": BROKEN, "old/b.pto": UNTIDY})
    save({"a.pto": BROKEN})
    assert [pto_ls(*check, name).status for name in ("old/a.pto", "a.pto")] == [0, 1]
    assert pto_ls("--check", "old/a.pto").status == 1
    assert (pto_ls(*fmt, "old/b.pto").status, Path("old/b.pto").read_text()) == (0, UNTIDY)


def test_op_fusion_is_true_or_false():
    check_settings({"op-fusion": True})
    with pytest.raises(UsageError, match="true or false"):
        check_settings({"op-fusion": "yes"})
