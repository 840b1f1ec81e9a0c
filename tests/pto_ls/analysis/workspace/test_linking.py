import json

import pytest

from tests.pto_ls.cli.samples import reported, save


def declaring(type, comment=""):
    return f"func.func private @scale({type}) {comment}\n"


def defining(type, visibility=""):
    return f"func.func {visibility} @scale(%x: {type}) {{\n  return\n}}\n"


def test_a_declaration_must_fit_its_definition_in_another_file(pto_ls):
    save({"app/main.pto": declaring("i32"), "lib/scale.pto": "\n" + defining("f32")})
    for _ in ("checked", "cached"):
        done = pto_ls("--check", "--format=json")
        (found,) = json.loads(done.out)
        assert (done.status, found["path"], found["column"]) == (0, "app/main.pto", 19)
        assert found["message"] == (
            "`@scale` is declared as (i32) -> (), but ../lib/scale.pto:2 defines it as (f32) -> ()"
        )
    assert pto_ls("--check", "--strict").status == 1
    assert pto_ls("--check", "--strict", "--ignore=signature").status == 0


@pytest.mark.parametrize(
    "files",
    [
        {"a.pto": "!n = i32\n" + declaring("!n"), "b.pto": defining("i32")},
        {"a.pto": declaring("!pto.ptr<f32>"), "b.pto": defining("!pto.ptr<f32, gm>")},
        {"a.pto": declaring("i32"), "b.pto": defining("f32", "private")},
        {"a.pto": declaring("i32"), "b.pto": defining("f32"), "c.pto": defining("i32")},
        {"a.pto": declaring("i32") + "// -----\n" + defining("i32"), "b.pto": defining("f32")},
        {"a.pto": declaring("i32", "// pto-ls: ignore[signature]"), "b.pto": defining("f32")},
    ],
)
def test_what_is_no_mismatch(pto_ls, files):
    save(files)
    assert reported(pto_ls("--check", "--format=json")) == []


def test_each_build_is_held_to_its_own_definition(pto_ls):
    save({f"{build}/main.pto": declaring("i32") for build in ("old", "new")})
    save({"old/lib/scale.pto": defining("i32"), "new/lib/scale.pto": defining("f32")})
    assert reported(pto_ls("--check", "--format=json")) == [("new/main.pto", "signature-mismatch")]
