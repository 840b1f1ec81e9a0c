import numpy as np
import pytest

import pto_ls
from compiler.simulator.provenance import history
from tests.compiler.simulator.ops.tile import test_queues as queues
from tests.compiler.simulator.softmax import SOFTMAX, line_of, with_body

X = np.arange(1024, dtype=np.float32).reshape(16, 64) / 64
EXP = "pto.texp ins(%t : !tile) outs(%e : !tile)"


def causes(text, element, x=X):
    return pto_ls.run(text, None, x).why(element).causes


def test_an_element_is_followed_through_broadcasts_and_sums():
    store, division, total, *_, load = causes(SOFTMAX, "out[11,17]")
    assert (store.line, store.whereabouts) == (line_of(SOFTMAX, "pto.tstore"), "%row = 8")
    assert [source.split(" =")[0] for source in division.sources] == ["%e[3, 17]", "%sum[3, 0]"]
    assert total.sources == ["%e[3, 0:64] (such as %e[3, 63] = 1.0)"]
    assert (load.op, load.sources[0][:6]) == ("pto.tload", "%x[11,")


def test_a_transpose_of_equal_numbers_is_followed_to_the_right_place():
    text = with_body(
        "pto.ttrans ins(%t, %tmp : !tile, !tile) outs(%e : !tile)",
        "pto.tmov ins(%e : !tile) outs(%t : !tile)",
    ).replace("8x64", "8x8").replace("%c8, %c64] : !tensor ->", "%c8, %c8] : !tensor ->")  # fmt: skip
    assert causes(text, "out[2,5]", np.ones_like(X))[-1].sources == ["%x[5, 2] = 1.0"]


def test_registers_and_dma_are_followed():
    text = pto_ls.compile(SOFTMAX, arch="a5", backend="vpto", sync="insert", output="vpto")
    found = pto_ls.run(text, None, X, np.zeros_like(X), 16).why("1[3,17]").causes
    assert "pto.vexp" in [cause.op for cause in found]
    assert ["%arg0[3, 17] = 3.265625"] in [cause.sources for cause in found]


def test_a_queue_is_followed_to_the_other_core():
    program = queues.pair(queues.SENDS_MULTIPLES, queues.STORES_HALVES, 1, "vec")
    found = pto_ls.run(program, "on_cube", queues.X, None, 160).why("1[159,3]").causes
    (pop,) = (cause for cause in found[:3] if "tpop" in cause.op)
    assert "[15, 3]" in pop.result
    assert pop.sources == [f"%acc[31, 3] = {5 * queues.SQUARED[31, 3]}"]
    assert "cube core" in found[-1].whereabouts


def test_an_element_that_nothing_stored():
    found = pto_ls.run(SOFTMAX, None, X, np.zeros_like(X), 8)
    assert str(found.why("out[9,0]")).startswith("nothing stored %out[9, 0]")
    with pytest.raises(ValueError, match="is 16x64, and has no element"):
        found.why("out[16,0]")


def test_what_ran_too_long_ago_is_said_to_be_so(monkeypatch):
    monkeypatch.setattr(history, "_MOST_BYTES", 12_000)
    assert "too long ago" in str(pto_ls.run(SOFTMAX).why("out[0,0]"))


def test_a_nan_is_reported_where_it_is_made_with_the_infinity_before_it():
    text = with_body(
        EXP,
        "pto.tdiv ins(%e, %e : !tile, !tile) outs(%tmp : !tile)",
        "pto.tneg ins(%tmp : !tile) outs(%t : !tile)",
    )
    x = X.copy()
    x[9, 5] = 100
    (found,) = pto_ls.run(text, None, x)
    assert (found.code, found.line) == ("non-finite", line_of(text, "pto.tdiv"))
    assert found.message.startswith("this makes a NaN that reaches %out[9, 5]")
    assert text[found.related[0].span.start :].startswith("pto.texp")


def test_an_infinity_that_stays_on_the_chip_is_no_finding():
    text = with_body(EXP, "pto.tmin ins(%t, %e : !tile, !tile) outs(%t : !tile)")
    assert pto_ls.run(text, None, X * 100) == []


def test_a_nan_in_an_input_is_reported_at_its_load():
    (found,) = pto_ls.run(SOFTMAX, None, np.where(X == 2, np.float32("nan"), X))
    assert found.line == line_of(SOFTMAX, "pto.tload")
    assert "from %x[2, 0] = nan" in found.message
