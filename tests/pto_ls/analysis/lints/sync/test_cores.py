import re

import numpy as np
import pytest

import pto_ls
from pto_ls.explanations import page
from tests.compiler.pipeline.sync.kernels import load, loop, negate, program, store
from tests.pto_ls.analysis.lints.sync.cases import queue
from tests.support import findings

MANY = "%many = arith.constant {} : index\n"


@pytest.mark.parametrize(
    ("producer", "consumer", "words"),
    [
        ("PUSH PUSH", loop("POP FREE", upper="%c2"), None),
        (loop("PUSH"), loop("POP FREE"), None),
        ("PUSH", "POP scf.if %p { FREE } else { FREE }", None),
        ("PUSH PUSH", loop("POP FREE"), None),  # the caller may always pass 2
        ("PUSH PUSH", loop("POP FREE", upper="%c3"), "popped 3 times, but pushed 2 times"),
        ("PUSH PUSH", "POP FREE", "pushed 2 times, but popped 1 time"),
        (loop("PUSH"), loop("POP"), "popped 1 time, but freed 0 times (when %n = 1)"),
        ("PUSH", "POP FREE FREE", "freed 2 times, but popped 1 time"),
        ("PUSH", "POP scf.if %p { FREE }", "but freed 0 times (when %p = 0)"),
        ("PUSH", "scf.if %p { } else { " * 40 + "POP FREE" + " }" * 40, "popped 0 times"),
        (
            MANY.format(500) + loop("PUSH", upper="%many"),
            MANY.format(499) + loop("POP FREE", upper="%many"),
            "pushed 500 times, but popped 499 times",
        ),
    ],
)
def test_queues_are_used_evenly(producer, consumer, words):
    assert [words in message for message in queue(producer, consumer)] == [True] * bool(words)


@pytest.mark.parametrize(("pushes", "hangs"), [(8, False), (9, True)])
def test_a_full_queue_holds_up_the_signal_that_its_consumer_waits_for(pushes, hangs):
    producer = MANY.format(pushes) + loop("PUSH", upper="%many") + "pto.sync.set <PIPE_FIX>, 9"
    consumer = MANY.format(pushes) + "pto.sync.wait <PIPE_V>, 9\n" + loop("POP FREE", upper="%many")
    found = queue(producer, consumer)
    assert ["waits for ever for a free slot" in message for message in found] == [True] * hangs


def own(query, rows, name="%own"):
    return f"""%number = pto.get_{query}_idx
        %wide = arith.index_cast %number : i64 to index
        {name} = arith.muli %wide, {rows} : index"""


def section(kind, *lines):
    return "\n".join([f"pto.section.{kind} {{", *lines, "}"])


def count_at(index):
    return f"pto.store_scalar %one, %y[{index}] : !pto.ptr<f32>, f32"


PEEK = "%seen = pto.load_scalar %y[%c0] : !pto.ptr<f32> -> f32\n" + count_at("%c0").replace(
    "%one, %y", "%seen, %x"
)
HALVES = own("subblock", "%c8"), load("%t0", row="%c8"), store("%t0", row="%own")
FLAGS_AT = """%flags = pto.castptr %x : !pto.ptr<f32> -> !pto.ptr<i64>
    pto.set_ffts %flags : !pto.ptr<i64>"""
BARRIER = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>"
EXCHANGE = own("block", "%c8"), load("%t0"), store("%t0", row="%own")
FETCH = load("%t1", "%Y"), negate("%t1", "%t1"), store("%t1", "%X", row="%far")
FAR = "%far = arith.addi %own, %c64 : index"


def signalled(pipe="MTE3", sent=3, awaited=3):
    return (
        FLAGS_AT,
        section("cube", f"pto.sync.wait <PIPE_MTE2>, {awaited}", PEEK),
        section("vector", *HALVES, f"pto.sync.set <PIPE_{pipe}>, {sent}"),
    )


@pytest.mark.parametrize(
    ("lines", "blocks", "expected"),
    [
        (signalled(), 1, []),
        (signalled(pipe="MTE2"), 1, ["core-race"]),
        (signalled(sent=4), 1, ["sync-deadlock"]),
        ((section("cube", PEEK), section("vector", *HALVES)), 1, ["core-race"]),
        (
            (section("cube"), section("vector", own("subblock", "%c2"), *HALVES[1:])),
            1,
            ["core-race"],
        ),
        (EXCHANGE, 2, []),
        ((own("block", "%c3"), *EXCHANGE[1:]), 2, ["block-race"]),
        ((*EXCHANGE, FAR, *FETCH), 2, ["block-race"]),
        ((*EXCHANGE, FAR, BARRIER, *FETCH), 2, []),
        ((own("block", "%c8"), count_at("%own")), 2, ["shared-cache-line"]),
        ((own("block", "%c32"), count_at("%own")), 2, []),
    ],
)
def test_the_check_and_the_simulator_see_the_same_between_cores(lines, blocks, expected):
    text = program(*lines)
    assert [
        f.code for f in findings(text, "a3", "pipeline", level="level3", sync="insert")
    ] == expected
    arguments = *np.zeros((2, 128, 64), np.float32), 0, 0, 0, 0
    try:
        found = pto_ls.run(
            pto_ls.parse(text, arch="a3"), "kernel", *arguments, blocks=blocks, sync="insert"
        )
    except pto_ls.CompileError as error:
        found = error.diagnostics
    assert [each.code for each in found] == expected


@pytest.mark.parametrize(
    "lines",
    [
        # Its second block would lie outside the tensor.
        (own("block", "%c128"), load("%t0"), store("%t0", row="%own"), store("%t0", row="%c8")),
        # It deals its trips out among one block.
        (own("block", "%c1"), "scf.for %i = %wide to %c8 step %c1 {", count_at("%i"), "}"),
    ],
)
def test_a_kernel_that_is_made_for_one_block_is_not_judged_for_two(lines):
    assert findings(program(*lines), "a3", "pipeline", level="level3", sync="insert") == []


def test_a_signal_that_nothing_waits_for_is_left_set():
    text = program(FLAGS_AT, section("cube"), section("vector", "pto.sync.set <PIPE_MTE3>, 3"))
    (found,) = findings(text, "a3", "pipeline", level="level3")
    assert found.code == "sync-stray-set"


def test_the_simulator_too_sees_an_entry_that_is_used_after_it_was_freed():
    (example,) = re.findall(r"```pto[^\n]*\n(.*?)```", page("slot-not-held"), re.DOTALL)
    found = pto_ls.run(pto_ls.parse(example, arch="a5"), "cube")
    assert [each.code for each in found] == ["slot-not-held"]
