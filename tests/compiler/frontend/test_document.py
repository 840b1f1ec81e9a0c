import pytest

from compiler.frontend import limits
from compiler.frontend.document import Document
from tests.support import codes, example, findings, kernel, underlined


def test_all_errors_are_reported_each_once():
    text = kernel(
        """
        %a = arith.addii %n, %n : index
        %b = arith.muli %a, %a : index
        %c = arith.addi %b %b : index
        %d = arith.addi %c, %nn : index
        scf.forr %i = %d to %n step %n {
          %e = arith.addi %i, %i : index
        }
        """,
        "%n: index",
    )
    assert underlined(text) == [
        ("unknown-op", "arith.addii"),
        ("syntax", "%b"),
        ("undefined-value", "%nn"),
        ("unknown-op", "scf.forr"),
    ]
    assert [found.fixes[0].title for found in findings(text)] == [
        "Change to `arith.addi`",
        "Insert `,`",
        "Change to `%n`",
        "Change to `scf.for`",
    ]


def test_a_misspelt_keyword_gets_a_suggestion():
    (found,) = findings(example("add").replace("outs(%right", "out(%right"))
    assert found.message.endswith("did you mean `outs`?")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("    }\n    return", "    return", [("syntax", "{")]),
        ("    return\n  }\n", "    return\n", [("syntax", "{")]),
        ("    return\n", "      }\n    return\n", [("syntax", "}")]),
        ("    return\n", "    pt\n    return\n", [("syntax", "pt")]),
        (
            "    return\n",
            "    %x =\n    %y = arith.addi %x, %x : index\n    return\n",
            [("syntax", "%x =")],
        ),
        ("vec, 16x256xf32>", "vec, 16x256xf33>", [("unknown-type", "f33")]),
        ("func.func @add", "func.funcc @add", [("unknown-op", "func.funcc")]),
    ],
)
def test_one_break_costs_one_diagnostic(old, new, expected):
    assert underlined(example("add").replace(old, new)) == expected


def test_a_stale_type_names_only_what_differs():
    text = example("softmax").replace(
        "pto.texp ins(%x : !pto.tile_buf<loc=vec, dtype=f32",
        "pto.texp ins(%x : !pto.tile_buf<loc=vec, dtype=f16",
    )
    (found,) = findings(text)
    assert (
        found.message
        == "`%x` has element type f32, but the type written for it has element type f16"
    )
    assert found.fixes[0].edits[0].text.startswith("!pto.tile_buf<loc=vec, dtype=f32")


def test_a_value_does_not_leave_its_region():
    text = kernel(
        "scf.if %c {\n%one = arith.constant 1 : i32\n}\n%two = arith.addi %one, %one : i32",
        "%c: i1",
    )
    assert {found.message for found in findings(text)} == {
        "`%one` is not visible here: it belongs to another region"
    }


def test_a_definition_must_lie_on_every_path():
    blocks = "^use:\n%b = arith.negf %a : f32\ncf.br ^end\n^define:\n%a = arith.constant 1.0 : f32\ncf.br ^use\n^end:"
    assert codes(kernel(f"cf.br ^define\n{blocks}")) == []
    assert codes(kernel(f"cf.cond_br %c, ^define, ^use\n{blocks}", "%c: i1")) == [
        "use-before-definition"
    ]


def test_programs_between_dashes_are_independent():
    assert codes(f"{kernel('')}// -----\n{kernel('')}") == []
    assert codes(kernel("") * 2) == ["redefined-value"]


def test_a_location_alias_names_the_python_line():
    text = (
        kernel("%a = arith.addi %n, %n : f32 loc(#here)", "%n: f32")
        + '#here = loc("sum"(#file))\n#file = loc("model.py":41:9)'
    )
    assert all(found.message.endswith("(from model.py:41:9)") for found in findings(text))
    assert codes(kernel("pto.barrier <PIPE_ALL> loc(#nowhere)")) == ["undefined-value"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("\n", " // 注释 \u2028\x0c\n"),
        str.rstrip,
    ],
)
def test_how_a_file_is_saved_does_not_matter(saved):
    assert underlined(saved(example("add").replace("%b_part :", "%b_prat :"))) == [
        ("undefined-value", "%b_prat")
    ]


def test_limits(monkeypatch):
    assert codes("") == []
    assert codes(kernel("scf.if %c {\n" * 101 + "}\n" * 101, "%c: i1")) == ["limit-exceeded"]
    assert codes(kernel("scf.if %c {\n" * 98 + "}\n" * 98, "%c: i1"), stage="pipeline") == []
    assert codes(kernel("pto.nothing\n" * 600))[-2:] == ["unknown-op", "limit-exceeded"]
    doubling = "".join(f"!t{n + 1} = !pto.struct<!t{n}, !t{n}>\n" for n in range(60))
    assert codes("!t0 = i32\n" + doubling) == ["limit-exceeded"]
    monkeypatch.setattr(limits, "MOST_BYTES", 10)
    assert codes(kernel("")) == ["limit-exceeded"]


def test_an_edit_rebuilds_only_its_own_function():
    text = kernel("").replace("@kernel", "@first") + kernel(
        "%a = arith.constant 1 : i32\n%b = arith.constant 2 : i32"
    )
    before = Document(text)
    first, second = before.programs[0].top.ops
    untouched = second.regions[0][0].ops[0].site
    after = Document(text.replace("%b = ", "%a = "), previous=before).programs[0].top.ops
    assert after[0] is first
    assert after[1] is not second
    assert after[1].regions[0][0].ops[0].site is untouched


def test_a_tile_of_vectors_is_no_tile_of_their_elements():
    tile = "!pto.tile_buf<vec, 8x8xvector<2xf32>>"
    assert codes(kernel(f"pto.tabs ins(%t : {tile}) outs(%t : {tile})", f"%t: {tile}")) == [
        "element-type"
    ]


def test_a_nested_module_sees_nothing_from_outside_and_settles_nothing_there():
    inner = "module {\n%b = arith.negf %x : f32\n}"
    (found,) = findings(kernel(inner, "%x: f32"))
    assert found.message == "`%x` is not visible here: it belongs to another region"
    use, define = "%b = arith.negf %a : f32", "%a = arith.constant 1.0 : f32"
    blocks = f"^use:\n{use}\nmodule {{\n}}\ncf.br ^end\n^define:\n{define}\ncf.br ^use\n^end:"
    assert codes(kernel(f"cf.br ^define\n{blocks}")) == []


@pytest.mark.parametrize(("hidden", "shown"), [("\x1b", r"\x1b"), ("\u200b", r"\u200b")])
def test_an_invisible_character_is_named(hidden, shown):
    (found,) = findings(kernel(f"pto.barrier {hidden}<PIPE_ALL>"))
    assert f"found `{shown}`" in found.message


def test_aliases_between_functions_are_seen_only_after_their_definition():
    def function(number, type):
        return f"func.func private @f{number}({type})\n"

    pairs = "".join(
        f"!t{n} = i32\n{kernel('', f'%a: !t{n}')}".replace("@kernel", f"@k{n}") for n in range(100)
    )
    before = Document(function(0, "!t0") + pairs + function(1, "!t0"))
    assert [found.span.start for found in before.diagnostics] == [before.text.index("!t0")]
    functions = [unit.nodes[0] for unit in before.programs[0].units[1:]]
    after = Document(before.text.replace("!t99 = i32", "!t99 = i64"), previous=before)
    *kept, last = (unit.nodes[0] for unit in after.programs[0].units[1:])
    assert kept == functions[:-1]
    assert list(map(str, last.regions[0][0].argument_types)) == ["i64"]
