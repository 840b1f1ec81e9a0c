import json
from pathlib import Path

import pytest

from tests.support import example, kernel, statement

ADD = example("add")


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        (
            "totals",
            "@add: UB 32 of 248 KiB, 4 flags, 1 barrier; proved free of races and deadlocks\n",
        ),
        ("flags", "after line 26     wait MTE3→MTE2 #0  Write after read: `pto.tload` (line 22,"),
        (
            "cpp",
            "    // 23: pto.tload ins(%b_part : !window) outs(%right : !tile)\n    TLOAD(right",
        ),
        ("llvm", "  ; 24: pto.tadd ins("),
        ("passes", "\npto-plan-memory\n"),
        ("memory", "<title>%right: 16384 bytes (16 KiB), bytes 16384 to 32767;"),
        ("synced", "    pto.barrier <PIPE_ALL>\n    return\n"),
    ],
)
def test_each_view(pto_ls, view, expected):
    done = pto_ls("show", view, "-", stdin=ADD)
    assert done.status == 0
    assert expected in done.out


def test_options_are_chosen_as_for_check(pto_ls):
    Path("add.pto").write_text(ADD)
    assert pto_ls("show", "totals", "add.pto", "--isolated").out.startswith(
        "@add: UB 32 of 248 KiB;"
    )
    Path("pto-ls.toml").write_text('sync = "barriers"')
    assert pto_ls("show", "totals", "add.pto").out.startswith("@add: UB 32 of 248 KiB, 5 barriers;")


def test_one_of_several_functions_must_be_named(pto_ls):
    text = kernel("") + kernel("").replace("@kernel", "@other")
    done = pto_ls("show", "memory", "-", stdin=text)
    assert done.status == 2 and "`kernel` or `other`" in done.err
    assert "@other" in pto_ls("show", "memory", "-", "--function=other", stdin=text).out


@pytest.mark.parametrize("view", ["cpp", "memory", "totals", "flags", "synced"])
def test_an_error_in_the_file_is_the_reason(pto_ls, view):
    done = pto_ls("show", view, "-", stdin=ADD.replace("outs(%right", "outs(%rigth"))
    assert (done.status, done.out) == (1, "")
    assert "undefined-value" in done.err


def test_an_unknown_view_is_bad_usage(pto_ls):
    assert pto_ls("show", "c++", "-", stdin=ADD).status == 2


def effects(pto_ls, text, *flags):
    done = pto_ls("show", "effects", "-", *flags, stdin=text)
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_effects_name_each_ops_line_pipes_and_operands(pto_ls):
    (add,) = (row for row in effects(pto_ls, ADD) if row["op"] == "pto.tadd")
    assert add == {
        "line": 24,
        "op": "pto.tadd",
        "first_pipe": "PIPE_V",
        "last_pipe": "PIPE_V",
        "reads": ["%left", "%right"],
        "writes": ["%left"],
        "hidden": [],
        "event_ids": [],
    }


def test_effects_show_hidden_scratch(pto_ls):
    text = statement(
        "pto.trowexpandmul ins(%t, %c : {t}, {c}) outs(%t : {t})",
        t="!pto.tile_buf<vec, 8x64xf32>",
        c="!pto.tile_buf<vec, 8x1xf32, blayout=col_major>",
    )
    (row,) = effects(pto_ls, text, "--pto-level=level3")
    assert row["hidden"] == [[184 * 1024, 184 * 1024 + 8 * 32]]


def test_an_op_that_the_library_gets_wrong_still_has_effects(pto_ls):
    text = statement(
        "pto.tcvt ins(%a : {a}) outs(%b : {b})",
        a="!pto.tile_buf<vec, 8x32xi8>",
        b="!pto.tile_buf<vec, 8x32xf32>",
    )
    assert "[library-element]" in pto_ls("compile", stdin=text).err
    assert [row["writes"] for row in effects(pto_ls, text)] == [["%b"]]
