import pytest

from compiler.emit.llvm.values import BFLOAT, FLOAT, I8, constant, pointer


@pytest.mark.parametrize(
    ("type", "bits", "text"),
    [
        (I8, 255, "-1"),
        (BFLOAT, 0x3F80, "0xR3F80"),
        (FLOAT, 0x3DCCCCCD, "0x3FB99999A0000000"),
        (FLOAT, 0xFF800001, "0xFFF0000020000000"),
        (pointer(6), 0, "null"),
    ],
)
def test_constants_keep_their_bits(type, bits, text):
    assert constant(type, bits).text == text
