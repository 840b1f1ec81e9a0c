import pytest

from tests.compiler.pipeline.sync.kernels import (
    loop,
)
from tests.pto_ls.analysis.lints.sync.cases import queue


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
