from itertools import product
from random import Random

import pytest

from compiler.diagnostics import apply_edits
from compiler.syntax.printer import print_op
from tests.compiler.pipeline.sync.kernels import (
    HALF,
    TILE,
    TILE_BYTES,
    RandomKernel,
    flag,
    half,
    load,
    loop,
    negate,
    ordered,
    program,
    ring,
    simulated,
    slot,
    store,
)
from tests.pto_ls.analysis.lints.sync.cases import (
    GET,
    OTHER,
    RELEASE,
    SET,
    WAIT,
    branch,
    codes,
    warnings,
)
from tests.support import compiled, module_of


def test_a_race_names_both_ends_and_the_trip():
    text = program(loop(load("%t0"), SET, WAIT, negate("%t0", "%t1")))
    (race,) = warnings(text)
    assert text[slice(*race.span)].startswith("pto.tload")
    assert text[slice(*race.related[0].span)].startswith("pto.tneg")
    assert race.message == (
        "this writes byte 0 of UB while `pto.tneg` may still be reading it (when %n = 3, %i = 1); "
        "put a flag from PIPE_V to PIPE_MTE2 between them"
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_fixes_cure_the_races_with_a_free_id(line_end):
    lines = SET, load("%t0"), negate("%t0", "%t1"), negate("%t1", "%t2"), WAIT
    text = program(*lines).replace("\n", line_end)
    edits = [edit for found in warnings(text, "a3") for edit in found.fixes[0].edits]
    fixed = apply_edits(text, edits)
    assert f"  {flag('wait', 'MTE2', 'V', 1)}{line_end}  pto.tneg" in fixed
    assert "pto.barrier <PIPE_V>" in fixed
    assert warnings(fixed, "a3") == []


@pytest.mark.parametrize(
    ("lines", "races"),
    [
        ([load("%t0"), ordered("MTE2", "V"), ordered("V", "MTE3"), store("%t0")], 0),
        ([load("%t0"), ordered("V", "MTE3"), ordered("MTE2", "V"), store("%t0")], 1),
        ([load("%t0"), ordered("MTE2", "S"), store("%t0")], 0),
        ([load("%t0"), loop(SET, WAIT), negate("%t0", "%t1")], 1),
        ([load("%t0"), loop(SET, WAIT, upper="%c128"), negate("%t0", "%t1")], 0),
        ([GET, load("%t0"), RELEASE, *(x.replace("MTE2", "MTE3") for x in (GET, RELEASE))], 0),
        ([store("%t0", "%Y", "%c0"), load("%t1", "%Y", "%c3")], 1),
        ([store("%t0", "%Y", "%c0"), load("%t1", "%Y", "%c8")], 0),
        ([store("%t0", "%Y", "%n"), load("%t1", "%Y", "%n")], 1),
        ([store("%t0", "%Y", "%n"), load("%t1", "%Y", "%m")], 0),
        ([branch("eq, %n, %c1", load("%t0")), branch("eq, %n, %c2", store("%t0"), name="%b")], 0),
    ],
)
def test_races_are_those_that_can_be_shown(lines, races):
    assert codes(OTHER, *lines) == ["sync-race"] * races


@pytest.mark.parametrize(("column", "races"), [("%c0", 1), ("%c32", 0)])
def test_interleaved_halves_share_no_byte(column, races):
    halves = half("%a", "%t0", "%c0"), half("%b", "%t0", column)
    work = negate("%a", "%a", HALF), negate("%b", "%b", HALF)
    assert codes(OTHER, *halves, *work, arch="a3") == ["sync-race"] * races


@pytest.mark.parametrize(("rows", "races"), [(2, 0), (5, 1)])
def test_only_the_valid_part_of_a_tile_counts(rows, races):
    short = TILE.replace(">", f", valid={rows}x64>")
    lines = f"%s = pto.alloc_tile addr = %a0 : {short}", load("%t1"), negate("%s", "%s", short)
    assert len(warnings(program(OTHER, *lines, tiles=[0, TILE_BYTES // 2]))) == races


@pytest.mark.parametrize(("event", "expected"), [("%s_slot", []), ("%c0", ["sync-race"])])
def test_slots_and_event_ids_take_turns(event, expected):
    def dynamic(verb):
        return f"pto.{verb}_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %s_slot]"

    tile = (
        f"%u = pto.multi_tile_get %ring[{event}] : !pto.multi_tile_buf<{TILE}, count=2> -> {TILE}"
    )
    work = dynamic("wait"), load("%u"), SET, WAIT, negate("%u", "%t0"), dynamic("set")
    before, after = ([flag(verb, "V", "MTE2", n) for n in (0, 1)] for verb in ("set", "wait"))
    assert codes(ring(16384), *before, loop(slot("%s", "%i", 0), tile, *work), *after) == expected


@pytest.mark.parametrize(("second", "races"), [("%n", 1), ("%m", 0)])
def test_addresses_from_different_inputs_are_not_taken_to_meet(second, races):
    placed = [
        f"{name}_at = arith.index_cast {address} : index to i64\n"
        f"{name}_any = pto.declare_tile -> {TILE}\n"
        f"{name} = pto.tassign {name}_any, {name}_at : {TILE} -> {TILE}"
        for name, address in (("%u", "%n"), ("%v", second))
    ]
    assert codes(OTHER, *placed, load("%u"), store("%v")) == ["sync-race"] * races


@pytest.mark.parametrize("seed", range(200, 220))
def test_inserted_flags_pass_the_checker(seed):
    arch = ["a3", "a5"][seed % 2]
    synchronised = compiled(RandomKernel(Random(seed), True).text, arch, passes=["pto-insert-sync"])
    assert warnings(synchronised, arch) == []


@pytest.mark.parametrize("seed", range(300, 312))
def test_checker_and_simulator_agree_when_a_flag_is_dropped(seed):
    random = Random(seed)
    module = module_of(compiled(RandomKernel(random, True).text, "a5", passes=["pto-insert-sync"]))
    waits = module.nested("pto.wait_flag")
    dropped = random.choice(waits).attributes if waits else None
    for op in module.nested("pto.set_flag", "pto.wait_flag"):
        if op.attributes == dropped:
            op.remove()
    inputs = product([3, 0, 1, 2], [3, 0, 1], [0, 1], [0, 1])
    really_races = any(simulated(module, "a5", *each) for each in inputs)
    assert bool(warnings(print_op(module))) == really_races


@pytest.mark.parametrize(("flags", "races"), [("", 1), (ordered("V", "MTE2"), 0)])
def test_a_while_loop_is_followed_into_its_next_trip(flags, races):
    lines = (
        "%end = scf.while (%k = %c0) : (index) -> index {",
        "%more = arith.cmpi ult, %k, %c2 : index",
        "scf.condition(%more) %k : index\n} do {\n^next(%j: index):",
        *(load("%t0"), SET, WAIT, negate("%t0", "%t1"), flags),
        "%next = arith.addi %j, %c1 : index",
        "scf.yield %next : index\n}",
    )
    assert codes(*lines) == ["sync-race"] * races


@pytest.mark.parametrize(("inside", "races"), [("pto.barrier <PIPE_ALL>", 0), (OTHER, 1)])
def test_what_is_not_followed_may_order_only_what_it_names(inside, races):
    switch = f"scf.index_switch %n\ndefault {{\n{inside}\nscf.yield\n}}"
    assert codes(OTHER, load("%t0"), switch, store("%t0")) == ["sync-race"] * races


@pytest.mark.parametrize(("offset", "races"), [("%c8", 1), ("%c32", 0)])
def test_scalars_race_by_their_element(offset, races):
    lines = (
        f"%far = pto.addptr %y, %c8 : <f32> -> <f32>\n%at = arith.muli {offset}, %c32 : index",
        store("%t0"),
        "%v = pto.load_scalar %far[%at] : !pto.ptr<f32> -> f32",
        "pto.store_scalar %v, %x[%c0] : !pto.ptr<f32>, f32",
    )
    assert codes(OTHER, *lines) == ["sync-race"] * races


@pytest.mark.parametrize(("pipe", "races"), [("MTE2", 0), ("V", 1)])
def test_an_answer_from_another_core_orders_what_was_signalled(pipe, races):
    signals = f"pto.sync.set <PIPE_{pipe}>, 0", "pto.sync.wait <PIPE_MTE3>, 1"
    assert codes(OTHER, load("%t0"), *signals, store("%t0")) == ["sync-race"] * races
