import json

from tests.pto_ls.cli.samples import BROKEN, save
from tests.support import kernel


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
