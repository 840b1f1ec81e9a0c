import pytest

from tests.pto_ls.cli.samples import ONLY_A5, save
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
