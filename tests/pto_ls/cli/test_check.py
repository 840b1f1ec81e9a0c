import json
import os
from pathlib import Path

import pytest

from pto_ls.analysis.checks import pipeline_stage
from pto_ls.analysis.checks.reading import effective_choices, read
from pto_ls.configuration import Layer
from tests.support import example, kernel

BROKEN = kernel("pto.barier <PIPE_ALL>")
ONLY_A5 = (
    kernel(
        "pto.tabs ins(%t : T) outs(%t : T)\npto.tadd ins(%b, %b : B, B) outs(%b : B)",
        "%t: T, %b: B",
    )
    .replace(": T", ": !pto.tile_buf<vec, 8x8xf32>")
    .replace(" B", " !pto.tile_buf<vec, 8x16xbf16>")
)


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def reported(done):
    return [(found["path"], found["code"]) for found in json.loads(done.out)]


def test_the_examples_are_clean_and_formatted(pto_ls):
    examples = Path(__file__).parents[3] / "examples"
    assert pto_ls("--check", "--strict", examples).status == 0
    assert pto_ls("fmt", "--check", examples).status == 0


def test_text_output(pto_ls):
    save({"my kernel.pto": BROKEN})
    assert pto_ls("--check") == (
        1,
        "my kernel.pto:2:3: error: unknown op `pto.barier`; did you mean `pto.barrier`? [unknown-op]\n"
        "  2 | pto.barier <PIPE_ALL>\n"
        "    | ^^^^^^^^^^\n"
        "    = fix: Change to `pto.barrier` (--fix --unsafe-fixes)\n\n",
        "Checked 1 file: 1 error.\n",
    )


def test_folders_are_walked_in_order_honouring_gitignore_and_exclude(pto_ls):
    names = [
        "b.pto",
        "a/z.pto",
        "a/x.gen.pto",
        "a/keep.gen.pto",
        "build/c.pto",
        ".hidden/d.pto",
        "old/e.pto",
        "c.pto",
    ]
    save(
        dict.fromkeys(names, BROKEN)
        | {
            ".gitignore": "build/\nnonsense\\\n*.gen.pto\n",
            "a/.gitignore": "!keep.gen.pto",
            "pto-ls.toml": 'exclude = ["old"]',
        }
    )
    expected = [(name, "unknown-op") for name in ("a/keep.gen.pto", "a/z.pto", "b.pto", "c.pto")]
    assert reported(pto_ls("--check", "--format=json", "-j2")) == expected
    assert reported(pto_ls("--check", "--format=json")) == expected  # from the cache
    assert reported(pto_ls("--check", "--format=json", "build/c.pto")) == [
        ("build/c.pto", "unknown-op")
    ]


def test_the_cache_follows_content_and_options(pto_ls):
    save({"a.pto": ONLY_A5})
    assert [pto_ls("--check", *flags).status for flags in ([], ["--pto-arch", "a5"], [])] == [
        1,
        0,
        1,
    ]
    save({"a.pto": kernel("")})
    assert pto_ls("--check").status == 0


def test_flags_beat_the_configuration_which_beats_the_run_line(pto_ls):
    save({"k/a.pto": "// RUN: ptoas %s \\\n// RUN: --pto-arch=a5 | FileCheck\n" + ONLY_A5})
    assert (pto_ls("--check").status, pto_ls("--check", "--isolated").status) == (0, 1)
    save(
        {
            "pyproject.toml": '[tool.pto-ls]\narch = "a5"\n[[tool.pto-ls.overrides]]\npaths = ["k/"]\narch = "a3"'
        }
    )
    assert (pto_ls("--check").status, pto_ls("--check", "-pto-arch=A5").status) == (1, 0)


def test_a_file_says_what_it_needs():
    def chosen(text, *layers):
        return [value for value, _ in effective_choices(read(text, layers)).values()]

    assert chosen(example("softmax")) == ["a2a3", "level3", "emitc", "insert"]
    assert chosen(
        example("add").replace(
            "    return", "pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]\nreturn"
        )
    ) == ["a5", "level2", "emitc", "manual"]
    assert chosen(kernel('%m = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>')) == [
        "a5",
        "level2",
        "vpto",
        "manual",
    ]
    assert chosen(example("softmax"), Layer("", {"level": "level1"}))[1] == "level1"


@pytest.mark.parametrize(
    ("words", "configuration", "message"),
    [
        (["missing.pto"], "", "cannot read missing.pto"),
        (["--pto-arch=a4"], "", "--pto-arch is a2, a3 or a5, not `a4`"),
        (["--stict"], "", "did you mean `--strict`?"),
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


def test_findings_can_be_selected_ignored_and_silenced(pto_ls):
    statuses = [
        pto_ls("--check", "-", *words, stdin=BROKEN).status
        for words in (["--ignore=unknown"], ["--select=syntax"], ["--select", "unknown-op"])
    ]
    assert statuses == [0, 0, 1]
    assert (
        pto_ls(
            "--check", "-", stdin=BROKEN.replace("ALL>", "ALL> // pto-ls: ignore[unknown-op]")
        ).status
        == 0
    )
    assert (
        pto_ls(
            "--check", "-", stdin=BROKEN.replace("return", "return // pto-ls: ignore[unknown-op]")
        ).status
        == 1
    )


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


def test_users_text_cannot_inject_a_command(pto_ls):
    save(
        {
            "a,b.pto": kernel(
                '%a = arith.negf %n : i32 loc("\\0A::stop-commands::x\\1B[2J":1:1)', "%n: i32"
            )
        }
    )
    (line,) = pto_ls("--check", "--format=github").out.splitlines()
    assert line.startswith("::error file=a%2Cb.pto,line=2,")
    assert "%0A::stop-commands" in line
    assert "\x1b" not in pto_ls("--check").out


def test_sarif(pto_ls):
    (run,) = json.loads(pto_ls("--check", "--format=sarif", "-", stdin=BROKEN).out)["runs"]
    (result,) = run["results"]
    assert (result["ruleId"], result["level"]) == (run["tool"]["driver"]["rules"][0]["id"], "error")
    assert result["locations"][0]["physicalLocation"]["region"] == {
        "startLine": 2,
        "startColumn": 3,
        "endLine": 2,
        "endColumn": 13,
    }
    assert result["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"] == {
        "text": "pto.barrier"
    }
