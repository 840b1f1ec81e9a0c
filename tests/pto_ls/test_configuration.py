from tests.pto_ls.cli.samples import ONLY_A5, save


def test_flags_beat_the_configuration_which_beats_the_run_line(pto_ls):
    save({"k/a.pto": "// RUN: ptoas %s \\\n// RUN: --pto-arch=a5 | FileCheck\n" + ONLY_A5})
    assert (pto_ls("--check").status, pto_ls("--check", "--isolated").status) == (0, 1)
    save(
        {
            "pyproject.toml": '[tool.pto-ls]\narch = "a5"\n[[tool.pto-ls.overrides]]\npaths = ["k/"]\narch = "a3"'
        }
    )
    assert (pto_ls("--check").status, pto_ls("--check", "-pto-arch=A5").status) == (1, 0)
