import re

import pytest

from tests.pto_ls.analysis.cursors import check_hover, hovered, marked
from tests.support import kernel


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%$0x = arith.constant 256 : index", "**Value:** 256 (0x100)"),
        ("%x = arith.constant 2$056 : index", "**Value:** 256 (0x100)"),
        ("%$0x = arith.constant false", "**Value:** false"),
        ("%$0x = arith.constant 0.5 : f32", "**Value:** 0.5"),
        ("%$0x = pto.get_block_idx", "**Range:** 0 or more"),
        ("%c = arith.constant 7 : i32\n%$0x = arith.minsi %n, %c : i32", "**Range:** at most 7"),
        (
            "%c = arith.constant 64 : i64\n%$0p = pto.castptr %c : i64 -> !pto.ptr<f16, ub>",
            "`f16` (2 bytes) in UB, the vector core's buffer\n- **Address:** byte 64",
        ),
        ("%x = arith.subi %n, %$0n : i32", "**Here:** operand `rhs`"),
    ],
)
def test_a_value(body, expected):
    check_hover(kernel(body, "%n: i32"), expected)


@pytest.mark.parametrize(
    "body",
    [
        "%$0x = arith.index_cast %n : i32 to index",
        "%c = arith.constant -1 : i32\n%$0x = builtin.unrealized_conversion_cast %c : i32 to f32",
    ],
)
def test_what_is_not_known_is_not_said(body):
    assert hovered(kernel(body, "%n: i32")).endswith("```")


@pytest.mark.parametrize(
    ("type", "expected"),
    [
        ("!pto.vreg<128xf16>", "128 lanes of `f16` (2 bytes); 256 bytes"),
        ("!pto.mask<b16>", "one bit for each of 128 lanes of 16 bits"),
        ("!pto.vmi.mask<96xb32>", "**Logical mask:** 96 lanes of 32 bits"),
        ("!pto.vmi.vreg<128xf32, #pto.vmi.layout<contiguous>>", "in 2 registers"),
    ],
)
def test_registers_and_masks(type, expected):
    check_hover(kernel("", f"%$0x: {type}"), expected)


def test_a_counter_shows_its_range_even_below_a_broken_statement():
    body = """
        %c0 = arith.constant 0 : index
        %c4 = arith.constant 4 : index
        %c10 = arith.constant 10 : index
        pto.tload ins(
        scf.for %i = %c0 to %c10 step %c4 {
          %$0j = arith.muli %i, %c4 : index
        }"""
    check_hover(kernel(body), "**Range:** 0 to 32")


def test_a_name_in_a_comment_has_no_hover():
    assert hovered(kernel("// %$0x", "%x: i32")) is None


@pytest.mark.parametrize("name", ["%wide", "%0"])
def test_the_assigned_layout(name):
    narrow, wide = "!pto.vmi.vreg<128xf16>", "!pto.vmi.vreg<128xf32>"
    text = kernel(
        f"""
        %c0 = arith.constant 0 : index
        %x = pto.vmi.load %in[%c0] : !pto.ptr<f16, ub> -> {narrow}
        {name} = pto.vmi.extf %x : {narrow} -> {wide}
        pto.vmi.store {name}, %out[%c0] : {wide}, !pto.ptr<f32, ub>
        """,
        "%in: !pto.ptr<f16, ub>, %out: !pto.ptr<f32, ub>",
    )
    row = hovered(marked(text, f"{name}$0 ="), backend="vpto").splitlines()[-1]
    assert re.fullmatch(r"- \*\*Assigned layout:\*\* `#pto.vmi.layout<[^`]*>`, in 2 registers", row)
