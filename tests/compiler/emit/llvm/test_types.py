import pytest

from compiler.dialect.types import F16, RegisterType, VectorType, scalar
from compiler.emit.llvm.types import SUFFIXES, NoLoweringError, lowered, stored

FP8 = scalar("f8E4M3FN")


@pytest.mark.parametrize(
    ("style", "type", "suffix"),
    [
        ("numbers", RegisterType(64, scalar("i32")), "v64s32"),
        ("lanes", RegisterType(64, scalar("ui32")), "v64i32"),
        ("lanes", RegisterType(256, FP8), "v256f8e4m3"),
        ("lanes_or_bytes", RegisterType(256, FP8), "v256i8"),
        ("copied", FP8, "e4m3"),
        ("copied", scalar("i64"), "s32"),
        ("copied", scalar("!pto.f4E2M1x2"), "u8"),
        ("overload", VectorType((2,), F16), "v2f16"),
    ],
)
def test_suffix(style, type, suffix):
    assert SUFFIXES[style](type) == suffix


def test_addresses_count_small_floats_as_bytes():
    assert (lowered(FP8).text, stored(FP8).text) == ("float8e4m3", "i8")


@pytest.mark.parametrize(
    "type", [scalar("tf32"), VectorType((2**30,), F16), VectorType((2, 2), F16)]
)
def test_what_llvm_cannot_hold(type):
    with pytest.raises(NoLoweringError):
        lowered(type)
