import pytest

from tests.pto_ls.analysis.cursors import fixed
from tests.support import findings, kernel

WIDE = "!pto.partition_tensor_view<?x?xf32>"

A, B = (f"!pto.partition_tensor_view<{shape}xf32>" for shape in ("8x8", "16x8"))

VIEWS = f"%a: {A}, %a2: {A}, %b: {B}, %c: i1, %d: index"


def cast(name, source, type, to=WIDE):
    return f"%{name} = builtin.unrealized_conversion_cast %{source} : {type} to {to}\n"


def helper(name, body):
    return f"func.func private @{name}(%v: {WIDE}, %d: index) {{\n  {body}\n  return\n}}\n"


def call(name, view):
    return f"func.call @{name}(%{view}, %d) : ({WIDE}, index) -> ()\n"


def use(name):
    return f"%n = pto.get_tensor_view_dim %{name}, %d : {WIDE} -> index // kept\n"


def test_a_chain_of_casts_goes_and_comments_stay():
    half = "!pto.partition_tensor_view<?x8xf32>"
    text = kernel(
        cast("h", "a", A, half).replace(" :", " // why\n :") + cast("w", "h", half) + use("w"),
        VIEWS,
    )
    assert fixed(text) == kernel("// why\n" + use("a").replace(WIDE, A), VIEWS)


def test_helpers_are_narrowed_all_the_way_down():
    text = (
        helper("inner", use("v"))
        + helper("outer", call("inner", "v"))
        + kernel(cast("w", "a", A) + call("outer", "w"), VIEWS)
    )
    after = fixed(text)
    assert (after.count("func.func"), after.count(WIDE)) == (3, 0)


def test_each_shape_gets_its_own_copies():
    calls = "".join(
        cast(f"w{n}", n, t) + call("outer", f"w{n}") for n, t in (("a", A), ("b", B), ("a2", A))
    )
    after = fixed(
        helper("inner", use("v")) + helper("outer", call("inner", "v")) + kernel(calls, VIEWS)
    )
    assert (
        after.count("func.func"),
        after.count(WIDE),
        after.count("call @outer_8x8"),
        after.count("// kept"),
    ) == (5, 0, 2, 2)


def branches(other, type):
    arms = f"scf.yield %w : {WIDE}\n}} else {{\n{cast('x', other, type)}scf.yield %x : {WIDE}"
    return kernel(
        f"{cast('w', 'a', A)}%r = scf.if %c -> ({WIDE}) {{\n{arms}\n}}\n{use('r')}", VIEWS
    )


def test_branches_that_agree_are_narrowed():
    assert f"scf.if %c -> ({A})" in fixed(branches("a2", A))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (branches("b", B), "yield different shapes"),
        (
            f"func.func private @far({WIDE}, index)\n"
            + kernel(cast("w", "a", A) + call("far", "w"), VIEWS),
            "`@far` has no body",
        ),
    ],
)
def test_where_no_fix_is_sound_the_message_says_why(text, why):
    found = findings(text, stage="pipeline")
    assert found
    assert all(why in each.message and not each.fixes for each in found)


def test_a_loop_carries_the_narrow_view():
    loop = f"%r = scf.for %i = %d to %d step %d iter_args(%x = %w) -> ({WIDE}) {{\n  scf.yield %x : {WIDE}\n}}\n"
    after = (loop + use("r")).replace("%w", "%a").replace(WIDE, A)
    assert fixed(kernel(cast("w", "a", A) + loop + use("r"), VIEWS)) == kernel(after, VIEWS)
