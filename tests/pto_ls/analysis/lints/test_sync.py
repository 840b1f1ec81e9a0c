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
from tests.support import compiled, findings, module_of

SET, WAIT = flag("set", "MTE2", "V"), flag("wait", "MTE2", "V")
OTHER = ordered("S", "V")  # makes a kernel one with flags of its own
GET, RELEASE = 'pto.get_buf "PIPE_MTE2", 3, 0', 'pto.rls_buf "PIPE_MTE2", 3, 0'


def warnings(text, arch="a5", **options):
    found = findings(text, arch, "pipeline", **{"level": "level3"} | options)
    assert not [each for each in found if each.severity == "error"]
    return [each for each in found if each.code.startswith("sync-")]


def codes(*lines, **options):
    return sorted(found.code for found in warnings(program(*lines), **options))


def branch(test, *body, name="%if"):
    return "\n".join([f"{name} = arith.cmpi {test} : index", f"scf.if {name} {{", *body, "}"])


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
    ("lines", "expected"),
    [
        ([WAIT], "deadlock"),
        ([SET], "stray-set"),
        ([SET, SET, WAIT], "stray-set"),
        ([loop(SET), WAIT], "deadlock stray-set"),
        ([SET, loop(WAIT, SET), WAIT], ""),
        ([loop(WAIT, ordered("V", "MTE2"), SET)], "deadlock"),
        ([WAIT, SET], ""),  # the other pipe gets there by itself
        ([WAIT, "pto.barrier <PIPE_ALL>", SET], "deadlock"),
        ([branch("sgt, %n, %c64", SET), branch("slt, %c64, %n", WAIT, name="%same")], ""),
        ([branch("sgt, %n, %c64", SET), branch("sge, %n, %c64", WAIT, name="%more")], "deadlock"),
        ([loop(branch("eq, %i, %c32", SET), upper="%c128"), WAIT], ""),
        ([GET, RELEASE], ""),
        ([GET, GET, RELEASE], "buffer-lock"),
        ([RELEASE], "buffer-lock"),
        ([GET, loop(RELEASE, upper="%c3")], "buffer-lock"),
    ],
)
def test_halves_pair_up_on_every_path(lines, expected):
    assert codes(*lines) == [f"sync-{code}" for code in expected.split()]


def test_the_witness_is_the_input_that_takes_the_path():
    (found,) = warnings(program(branch("ne, %m, %c128", SET), WAIT))
    assert found.message.endswith("(when %m = 128)")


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


def test_a_function_without_flags_gets_one_warning():
    lines = load("%t0"), negate("%t0", "%t1"), store("%t1"), load("%t1")
    assert codes(*lines) == ["sync-missing"]
    assert codes(*lines, sync="insert") == codes(*lines, sync="barriers") == []


def test_a_manual_flag_is_blamed_only_if_races_remain():
    lines = load("%t0"), SET, WAIT, negate("%t0", "%t1")
    assert codes(*lines, sync="insert") == []
    assert codes(*lines, store("%t1"), sync="insert") == ["sync-race", "sync-turned-off"]


def test_a_callee_may_hold_one_half_of_a_flag():
    callee = f"func.func private @announce() {{\n{SET}\nreturn\n}}\n"
    assert warnings(callee + program("func.call @announce() : () -> ()", WAIT)) == []


def queue(producer, consumer, size=8192):
    acc = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
    head = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(4))
    setup = "initialize_pipe {dir_mask = 1, slot_size = 1024}(c2v_consumer_buf = %b : i32)"
    text = f"""
    func.func @cube(%n: index) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
      %b = pto.import_reserved_buffer {{name = "b", peer_func = @vector}} -> i32
      pto.aic_{setup} {head}
      %sum = pto.alloc_tile : {acc}
      {producer.replace("PUSH", f"pto.tpush_to_aiv(%sum : {acc}) {{split = 0}}")}
      return
    }}
    func.func @vector(%n: index, %p: i1) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      %b = pto.reserve_buffer {{name = "b", size = {size}, location = <vec>, auto = true}} -> i32
      pto.aiv_{setup} {head}
      {consumer}
      return
    }}"""
    pop = "%e = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf32>"
    text = text.replace("POP", pop).replace("FREE", "pto.tfree_from_aic {split = 0}")
    return [found.message for found in warnings(text, level="level2")]


@pytest.mark.parametrize(
    ("producer", "consumer", "words"),
    [
        ("PUSH PUSH", loop("POP FREE", upper="%c2"), None),
        (loop("PUSH"), loop("POP FREE"), None),
        ("PUSH", "POP scf.if %p { FREE } else { FREE }", None),
        ("PUSH PUSH", loop("POP FREE", upper="%c3"), "popped 3 times, but pushed 2 times"),
        ("PUSH PUSH", "POP FREE", "pushed 2 times, but popped 1 time"),
        (loop("PUSH"), loop("POP"), "popped 1 time more than it is freed, on each trip"),
        ("PUSH", "POP FREE FREE", "freed 2 times, but popped 1 time"),
        ("PUSH", "POP scf.if %p { FREE }", "more than it is freed, when %p is false"),
    ],
)
def test_queues_are_used_evenly(producer, consumer, words):
    assert [words in message for message in queue(producer, consumer)] == [True] * bool(words)


def test_a_long_chain_of_else_arms_is_counted_at_once():
    assert queue("PUSH", "scf.if %p { } else { " * 40 + "POP FREE" + " }" * 40) == []


def test_a_reserved_buffer_holds_every_slot():
    (message,) = queue("PUSH", "POP FREE", size=2048)
    assert "entry 3 can overwrite what follows; reserve 8192 bytes" in message


@pytest.mark.parametrize("seed", range(200, 220))
def test_inserted_flags_pass_the_checker(seed):
    assert (
        warnings(RandomKernel(Random(seed), True).text, ["a3", "a5"][seed % 2], sync="insert") == []
    )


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
