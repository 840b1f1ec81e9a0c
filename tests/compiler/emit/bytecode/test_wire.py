from hypothesis import given
from hypothesis import strategies as st

from compiler.emit.bytecode import wire
from compiler.emit.bytecode.wire import unsigned
from tests.compiler.emit.bytecode.harness import STORED, refusal


@given(st.integers(-(2**63), 2**63 - 1))
def test_numbers_read_back(number):
    data = wire.signed(number) + unsigned(number % 2**64)
    stream = wire.Stream(data, "a test", 0, len(data))
    assert (stream.signed(), stream.unsigned(), stream.at) == (number, number % 2**64, len(data))


def test_every_truncation_is_refused():
    for size in range(len(wire.MAGIC), len(STORED)):
        assert "too early" in refusal(STORED[:size])
