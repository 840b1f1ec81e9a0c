"""Unaligned loads and stores, and the chain that their states must form."""

import pytest

from tests.compiler.dialect.vpto.registers import assert_accepted, codes

ALIGN = "!pto.align"
START = f"%a = pto.init_align : {ALIGN}"
START_LOADS = f"%a = pto.vldas %ub_f32 : * -> {ALIGN}"


def append(result, state):
    return f"%{result} = pto.vstus %{state}, %i32, %vf32, %ub_f32 : {ALIGN}, * -> {ALIGN}"


def end(state):
    return f"pto.vstar %{state}, %ub_f32 : {ALIGN}, *"


def loop(*body):
    header = f"%r = scf.for %i = %0 to %4 step %1 iter_args(%s = %a) -> ({ALIGN}) {{"
    return "\n".join([header, *body, f"scf.yield %b : {ALIGN}", "}"])


def conditional(then, otherwise):
    return (
        f"%r = scf.if %i1 -> ({ALIGN}) {{\n{then}\nscf.yield %b : {ALIGN}\n}} else {{\n"
        f"{otherwise}\nscf.yield %c : {ALIGN}\n}}"
    )


@pytest.mark.parametrize(
    "ops",
    [
        [START, append("b", "a"), f"pto.vstas %b, %ub_f32, %i32 : {ALIGN}, * -> ub_f32"],
        [START, f'pto.vstur %a, %vi8, %ub_i8, "POST_UPDATE" : {ALIGN}, * -> {ALIGN}'],
        [START, f"pto.pstu %a, %b16, %ub_ui16 : {ALIGN}, * -> {ALIGN}, ub_ui16"],
        [START_LOADS, f"pto.vldus %ub_f32, %a : ub_f32, {ALIGN} -> vf32, {ALIGN}"],
        [
            START_LOADS,
            f"pto.vldus %ub_f32, %a, %4 : ub_f32, {ALIGN}, index -> vf32, {ALIGN}, ub_f32",
        ],
        [START, loop(append("b", "s")), end("r")],
        [START, conditional(append("b", "a"), append("c", "a")), end("r")],
    ],
)
def test_accepted(ops):
    assert_accepted("\n".join(ops))


@pytest.mark.parametrize(
    ("ops", "code"),
    [
        ([START, append("b", "a"), end("a")], "operand-value"),
        ([START, loop(append("b", "s")), end("r"), end("r")], "operand-value"),
        ([START, loop(append("b", "a"))], "operand-value"),
        ([START_LOADS, end("a")], "operand-value"),
        (
            [START, conditional(append("b", "a"), START.replace("%a", "%c")), end("r")],
            "operand-value",
        ),
        (
            [START, f"pto.pstu %a, %b32, %ub_ui16 : {ALIGN}, * -> {ALIGN}, ub_ui16"],
            "mask-granularity",
        ),
        (
            [START_LOADS, f"pto.vldus %ub_f32, %a : ub_f32, {ALIGN} -> vf32, {ALIGN}, ub_f32"],
            "operand-count",
        ),
    ],
)
def test_refused(ops, code):
    assert set(codes("\n".join(ops))) == {code}


def test_a_broken_step_is_reported_once():
    assert (
        len(codes("\n".join([START, append("b", "a").replace("vstus", "vstuss"), end("b")]))) == 1
    )
