import pytest

from tests.support import codes, kernel

TILE = "!pto.tile_buf<vec, 8x64xf32, valid=?x?>"
RESIZE = f"pto.set_validshape %a, %n, %n : {TILE}"
SELECT = f"%x = arith.select %p, %a, %b : {TILE}"
BRANCH = (
    f"%x = scf.if %p -> ({TILE}) {{\nscf.yield %a : {TILE}\n}} else {{\nscf.yield %b : {TILE}\n}}"
)


def new(name):
    return f"{name} = pto.alloc_tile addr = %at valid_row = %n valid_col = %n : {TILE}"


def move(tile):
    return f"%moved = pto.tassign {tile}, %at : {TILE} -> {TILE}"


def use(tile):
    return f"pto.texpands ins(%f : f32) outs({tile} : {TILE})"


def loop(*body):
    return "\n".join(["scf.for %i = %n to %m step %n {", *body, "}"])


def carrying(*body, yielded):
    head = f"%last = scf.for %i = %n to %m step %n iter_args(%x = %a) -> ({TILE}) {{"
    return "\n".join([head, *body, f"scf.yield {yielded} : {TILE}", "}"])


def refused(*lines, backend="emitc"):
    body = "\n".join([new("%a"), new("%b"), *lines])
    text = kernel(
        body,
        "%p: i1, %n: index, %m: index, %at: i64, %f: f32",
        "pto.kernel_kind = #pto.kernel_kind<vector>",
    )
    found = codes(text, "a5", "pipeline", level="level3", backend=backend)
    assert set(found) <= {"unsupported"}
    return bool(found)


@pytest.mark.parametrize("backend", ["emitc", "vpto"])
@pytest.mark.parametrize(
    "lines",
    [
        [SELECT, RESIZE, use("%x")],
        [BRANCH, move("%a"), use("%x")],
        [SELECT, move("%x"), use("%a")],
        [SELECT, loop(use("%x"), RESIZE)],
        [carrying(RESIZE, use("%x"), yielded="%b")],
    ],
)
def test_a_change_that_another_name_would_miss_is_refused(lines, backend):
    assert refused(*lines, backend=backend)


@pytest.mark.parametrize(
    "lines",
    [
        [RESIZE, SELECT, use("%x")],
        [SELECT, use("%x"), RESIZE, use("%a")],
        [SELECT, move("%x"), use("%moved")],
        [loop(SELECT, use("%x"), RESIZE)],
        [carrying(RESIZE, use("%x"), yielded="%x")],
        [carrying(move("%x"), use("%moved"), yielded="%moved"), use("%last")],
        [carrying(new("%c"), RESIZE.replace("%a", "%c"), use("%x"), yielded="%c")],
    ],
)
def test_a_change_that_all_later_uses_see_compiles(lines):
    assert not refused(*lines)


def test_in_cpp_a_callee_cannot_move_its_callers_tile():
    helper = kernel(move("%t"), f"%t: {TILE}, %at: i64").replace("@kernel", "private @helper")
    call = f"func.call @helper(%a, %at) : ({TILE}, i64) -> ()"
    text = helper + kernel("\n".join([new("%a"), call, use("%a")]), "%n: index, %at: i64, %f: f32")
    assert codes(text, "a5", "pipeline", level="level3") == ["unsupported"]
