import os
from pathlib import Path

import pytest

from pto_ls.analysis.checks import pipeline_stage
from tests.pto_ls.cli.samples import BROKEN, reported, save
from tests.support import example, kernel


def test_the_examples_are_clean_and_formatted(pto_ls):
    examples = Path(__file__).parents[4] / "examples"
    assert pto_ls("--check", "--strict", examples).status == 0
    assert pto_ls("fmt", "--check", examples).status == 0


@pytest.mark.parametrize(
    ("words", "configuration", "message"),
    [
        (["missing.pto"], "", "cannot read missing.pto"),
        (["--pto-arch=a4"], "", "--pto-arch is a2, a3 or a5, not `a4`"),
        (["--stict"], "", "did you mean `--strict`?"),
        (["--select="], "", "--select needs at least one code"),
        (["-j0"], "", "--jobs is at least 1"),
        (["--ignore=sintax"], "", "did you mean `syntax`?"),
        ([], 'levl = "level3"', "pto-ls.toml: unknown setting `levl`; did you mean `level`?"),
        ([], "exclude = ['[z-a]']", "'[z-a]' in `exclude` is no valid pattern"),
        ([], "arch = ", "pto-ls.toml: Invalid value"),
    ],
)
def test_bad_usage(pto_ls, words, configuration, message):
    save({"a.pto": "", "pto-ls.toml": configuration})
    done = pto_ls("--check", *words)
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize(
    ("option", "status"),
    [("--ignore=unknown", 0), ("--select=syntax", 0), ("--select=unknown-op", 1)],
)
def test_findings_can_be_selected_and_ignored(pto_ls, option, status):
    assert pto_ls("--check", "-", option, stdin=BROKEN).status == status


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("ALL>", "ALL> // pto-ls: ignore[unknown-op]", 0),
        ("pto.barier", "// pto-ls: ignore[syntax, unknown]\npto.barier", 0),
        ("ALL>", "ALL> // pto-ls: ignore[syntax]", 1),
        ("return", "return // pto-ls: ignore[unknown-op]", 1),
        ("pto.barier", "// pto-ls: ignore[unknown-op]\npto.barrier <PIPE_ALL>\npto.barier", 1),
    ],
)
def test_a_comment_silences_its_own_statement(pto_ls, old, new, status):
    assert pto_ls("--check", "-", stdin=BROKEN.replace(old, new)).status == status


def test_files_that_are_no_kernels(pto_ls):
    save(
        {
            "a.pto": "// 注释".encode("gbk"),
            "b.pto": "# hugin project file\np f2 w30 h15 v360\ni w4 h3 f0\n",
            "c.pto": "",
        }
    )
    assert reported(pto_ls("--check", "--format=json")) == [
        ("a.pto", "not-utf-8"),
        ("b.pto", "not-a-kernel"),
    ]


def test_a_bug_of_ours_costs_one_finding(pto_ls, monkeypatch):
    save({"a.pto": kernel(""), "b.pto": BROKEN})
    monkeypatch.setattr(pipeline_stage, "compile_program", lambda *_, **__: 1 / 0)
    assert reported(pto_ls("--check", "--format=json")) == [
        ("a.pto", "internal-error"),
        ("b.pto", "unknown-op"),
    ]


def test_fix_keeps_line_ends_bom_permissions_and_links(pto_ls):
    before = b"\xef\xbb\xbf" + example("mistakes/widening").replace("\n", "\r\n").encode()
    save({"real.txt": before})
    os.chmod("real.txt", 0o640)
    os.symlink("real.txt", "a.pto")
    diff = pto_ls("--check", "--diff")
    assert (diff.status, Path("a.pto").read_bytes()) == (1, before)
    assert "-    %wide = builtin" in diff.out
    assert pto_ls("--check", "--fix").status == 0
    after = Path("real.txt").read_bytes()
    assert after.startswith(before[:20])
    assert b"%wide" not in after
    assert after.count(b"\n") == after.count(b"\r\n")
    assert (os.stat("real.txt").st_mode & 0o777, sorted(os.listdir())) == (
        0o640,
        ["a.pto", "real.txt"],
    )


def test_ignored_findings_do_not_count_towards_the_limit(pto_ls):
    text = kernel("pto.barier <PIPE_ALL>\n" * 600 + "%a = arith.addi %b, %b : i32")
    done = pto_ls("--check", "-", "--ignore=unknown-op", "--format=json", stdin=text)
    assert {code for _, code in reported(done)} == {"undefined-value"}
