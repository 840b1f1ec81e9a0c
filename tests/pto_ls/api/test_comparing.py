import json
from pathlib import Path

import numpy as np
import pytest

from pto_ls import api
from pto_ls.api.comparing import diff
from tests.support import example, kernel


def tiles(*steps):
    """Loads %x and %y, runs steps like `tadd x y u`, and stores the result of the last."""
    lines = [
        "!t = !pto.tile_buf<vec, 8x64xf32>",
        "!w = !pto.partition_tensor_view<8x64xf32>",
        "!v = !pto.tensor_view<?x?xf32>",
        'module attributes {pto.target_arch = "a5"} {',
        "func.func @k(%px: !pto.ptr<f32>, %py: !pto.ptr<f32>, %pout: !pto.ptr<f32>)",
        "attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {",
        *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 8, 64)),
        *(f"%f{n} = arith.constant {n}.0 : f32" for n in (0, 2, 3)),
        *(f"%{name} = pto.alloc_tile : !t" for name in "xyuvwz"),
    ]
    for name in ("x", "y", "out"):
        lines += [
            f"%v{name} = pto.make_tensor_view %p{name}, shape = [%c8, %c64], "
            "strides = [%c64, %c1] : !v",
            f"%w{name} = pto.partition_view %v{name}, offsets = [%c0, %c0], "
            "sizes = [%c8, %c64] : !v -> !w",
        ]
    lines += [f"pto.tload ins(%w{name} : !w) outs(%{name} : !t)" for name in "xy"]
    for step in steps:
        op, *sources, result = step.split()
        names = ", ".join(f"%{name}" for name in sources)
        types = ", ".join("f32" if name[0] == "f" else "!t" for name in sources)
        lines.append(f"pto.{op} ins({names} : {types}) outs(%{result} : !t) // {step}")
    return "\n".join([*lines, f"pto.tstore ins(%{result} : !t) outs(%wout : !w)", "return", "}}"])


def storing(*values):
    """Stores these f32 constants."""
    lines = [
        f"%i{n} = arith.constant {n} : index\n%v{n} = arith.constant {value} : f32\n"
        f"pto.store_scalar %v{n}, %out[%i{n}] : !pto.ptr<f32>, f32"
        for n, value in enumerate(values)
    ]
    return kernel("\n".join(lines), "%out: !pto.ptr<f32>")


def blamed(text, statement):
    return text.splitlines()[statement.line - 1]


def lowered(text):
    return api.compile(text, backend="vpto", sync="insert", output="vpto")


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        # Independent statements change places, and tiles their names.
        ("tadd x y u, tmul x y v, tsub u v w", "tmul x y z, tmax x y w, tsub w z u", "tmax x y w"),
        # An earlier change reaches no output.
        ("tadd x y z, tmul x y u", "tsub x y z, tmax x y u", "tmax x y u"),
        # An earlier change gives the same numbers in another way.
        (
            "tmuls x f2 u, tmul u y v, tadd v y w",
            "tmuls y f2 u, tmul u x v, tsub v y w",
            "tsub v y w",
        ),
        # The wrong result happens to be one that A has too.
        (
            "texpands f0 z, tadd z x u, tadd u y v",
            "texpands f0 z, tmul z x u, tadd u y v",
            "tmul z x u",
        ),
        (
            "tsub x y u, tsub y x v, tmul v x w, tadd u w z",
            "tsub y x u, tsub y x v, tmul v x w, tadd u w z",
            "tsub y x u",
        ),
        ("tmuls x f2 u, tadd u y v", "tmuls x f3 u, tadd u y v", "tmuls x f3 u"),
    ],
)
def test_the_first_statement_behind_the_wrong_numbers_is_named(old, new, wanted):
    a, b = tiles(*old.split(", ")), tiles(*new.split(", "))
    found = diff(a, b)
    assert found.verdict == "different"
    assert blamed(b, found.in_b).endswith(wanted)


def test_both_values_are_shown_and_no_array_changes():
    a, b = tiles("tadd x y u", "tmuls u f2 v"), tiles("tmul x y u", "tmuls u f2 v")
    x, y, out = (np.full((8, 64), value, np.float32) for value in (3, 5, 0))
    found = diff(a, b, x, y, out)
    assert found.message.endswith("%pout[0, 0] is 16.0 in A, but 30.0 in B")
    assert "8.0" in found.in_a.message and "15.0" in found.in_b.message
    assert blamed(a, found.in_a).endswith("tadd x y u")
    assert not out.any()


def test_a_source_is_compared_with_vpto():
    a = tiles("tadd x y u", "tmuls u f2 v", "tsub v y w", "tmul w x z")
    assert diff(a, lowered(a)).same
    b = lowered(a).replace("pto.vsub", "pto.vadd")
    assert "pto.vadd" in blamed(b, (found := diff(a, b)).in_b)
    assert b.splitlines()[found.line - 1] != lowered(a).splitlines()[found.line - 1]
    assert blamed(a, diff(b, a).in_b).endswith("tsub v y w")


NAN, OTHER_NAN = "0x7FC00000", "0xFFC00001"


@pytest.mark.parametrize(
    ("old", "new", "options", "verdict"),
    [
        (["1.0", NAN], ["1.0", OTHER_NAN], {}, "same"),
        (["1.0", NAN], ["1.0", "1.0"], {"rtol": 1}, "different"),
        ([NAN], [NAN], {}, "undecided"),
        (["0.0"], ["-0.0"], {}, "different"),
        (["0.0"], ["-0.0"], {"atol": 1e-9}, "same"),
        (["1.0"], ["1.0000001"], {}, "different"),
        (["1.0"], ["1.0000001"], {"rtol": 1e-6}, "same"),
        (["1.0", "0.0"], ["1.0"], {}, "different"),
        (["1.0"], ["1.0", "0.0"], {}, "different"),
        ([], [], {}, "undecided"),
    ],
)
def test_what_the_same_means(old, new, options, verdict):
    assert diff(storing(*old), storing(*new), "zeros:2", **options).verdict == verdict


def test_never_written_data_may_become_anything_but_nothing_may_become_it():
    defined, junk = tiles("texpands f0 u"), tiles("tmuls z f2 u")
    assert "never-written memory in B" in diff(defined, junk).message
    assert diff(junk, junk).verdict == diff(junk, defined).verdict == "undecided"


def test_a_run_that_faults_or_hangs_is_never_the_same():
    good, bad = storing("1.0"), storing("1.0", "2.0")
    found = diff(good, bad, "zeros:1")
    assert found.verdict == "different" and "store_scalar %v1" in blamed(bad, found.in_b)
    assert diff(bad, bad, "zeros:1").verdict == "undecided"
    assert diff(example("add"), example("add"), step_limit=3).verdict == "undecided"


def test_a_fault_is_followed_back_to_the_wrong_index():
    a = kernel(
        """
        %c0 = arith.constant 0 : index
        %c4 = arith.constant 4 : index
        %i = arith.subi %n, %c4 : index
        %x = pto.load_scalar %out[%i] : !pto.ptr<f32> -> f32
        pto.store_scalar %x, %out[%c0] : !pto.ptr<f32>, f32
        """,
        "%out: !pto.ptr<f32>, %n: index",
    )
    b = a.replace("subi", "addi")
    found = diff(a, b, "ones:2", 5)
    assert "arith.addi" in blamed(b, found.in_b) and "arith.subi" in blamed(a, found.in_a)
    assert found.findings_b[0].code == "out-of-bounds"


def test_statements_that_never_ran_are_counted():
    store = "pto.store_scalar %x, %out[%i] : !pto.ptr<i32>, i32"
    text = kernel(
        f"%i = arith.constant 0 : index\n{store}\nscf.if %c {{\n{store}\n}}",
        "%out: !pto.ptr<i32>, %x: i32, %c: i1",
    )
    assert diff(text, text, "zeros:1", 7, 0).message.endswith("leave 1 statement of B unrun")
    assert "unrun" not in diff(text, text, "zeros:1", 7, 1).message


def test_returned_values_are_compared():
    def returning(number):
        return f"func.func @f() -> i32 {{\n%x = arith.constant {number} : i32\nreturn %x : i32\n}}"

    assert diff(returning(1), returning(1)).same
    assert diff(returning(1), returning(2)).message == "A returns 1, but B returns 2"


def test_the_command(pto_ls):
    b = tiles("tmul x y u").replace("@k", "@renamed")
    Path("a.pto").write_text(tiles("tadd x y u"))
    Path("b.pto").write_text(b)
    line = len(b.splitlines()) - 3
    done = pto_ls("diff", "a.pto", "b.pto", "--kernel=k", "--format=json")
    assert (done.status, *map(json.loads(done.out).get, ("same", "line"))) == (1, False, line)
    assert f"b.pto:{line}: " in pto_ls("diff", "a.pto", "b.pto").out
    done = pto_ls("diff", "a.pto", "a.pto")
    assert (done.status, done.out) == (0, "the same: compared 512 elements of %pout\n")

    Path("b.pto").write_text(storing("1.0"))
    done = pto_ls("diff", "a.pto", "b.pto")
    assert done.status == 2 and "b.pto:1:" in done.err
    Path("b.pto").write_text("nonsense")
    done = pto_ls("diff", "a.pto", "b.pto", "--format=json")
    assert (done.status, json.loads(done.out)["same"]) == (1, False)
