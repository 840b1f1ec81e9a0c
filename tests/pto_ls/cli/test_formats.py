import json

import pytest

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


def generated(source):
    return kernel(f'%a = arith.negf %n : i32 loc("{source}":2:5)', "%n: i32")


def places(result, key):
    found = (location["physicalLocation"] for location in result[key])
    return [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in found]


@pytest.mark.parametrize("named", [".", "../out", "{root}/build/out"])
def test_findings_are_on_their_python_line_too_and_count_from_the_root(
    pto_ls, monkeypatch, tmp_path, named
):
    save({".git": "", "my models/add.py": "\n    x = -n\n", "build/out/.keep": ""})
    save(dict.fromkeys(["build/out/a.pto", "build/out/b.pto"], generated("my models/add.py")))
    monkeypatch.chdir("build/out")
    named = named.format(root=tmp_path)

    python, first, second = pto_ls("--check", "--format=github", named).out.splitlines()
    assert python.startswith("::error file=my models/add.py,line=2,col=5,")
    assert python.endswith("(in build/out/a.pto:2, and 1 more)")
    assert first.startswith("::error file=build/out/a.pto,line=2,")
    assert second.startswith("::error file=build/out/b.pto,line=2,")

    (run,) = json.loads(pto_ls("--check", "--format=sarif", named).out)["runs"]
    kernels = [("build/out/a.pto", 2), ("build/out/b.pto", 2)]
    marked = [place for result in run["results"] for place in places(result, "locations")]
    assert marked == [*kernels, ("my%20models/add.py", 2)]
    assert places(run["results"][-1], "relatedLocations") == kernels

    found, _ = json.loads(pto_ls("--check", "--format=json", named).out)
    path = str(tmp_path / "my models/add.py")
    assert found["origin"] == {"file": "my models/add.py", "line": 2, "column": 5, "path": path}


def test_a_python_file_that_is_not_here_gets_no_annotation(pto_ls):
    save({"a.pto": generated("/gone/add.py"), "b.pto": BROKEN})
    assert len(pto_ls("--check", "--format=github").out.splitlines()) == 2
    origins = [found["origin"] for found in json.loads(pto_ls("--check", "--format=json").out)]
    assert origins == [{"file": "/gone/add.py", "line": 2, "column": 5, "path": None}, None]
