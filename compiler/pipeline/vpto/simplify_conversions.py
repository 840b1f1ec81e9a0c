"""Saves widening conversions whose input was loaded or built in a helpful pattern."""

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, producer
from compiler.dialect.types import element_of
from compiler.dialect.vpto.instructions import UNPACKING
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.masks import is_full

_REPEATING_LOADS = ("BRC_B8", "BRC_B16", "BRC_B32", "US_B8", "US_B16", "E2B_B16", "E2B_B32")
_FIRST_PARTS = ("EVEN", "P0")


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested("pto.vcvt"):
        narrow, wide = op.element("input"), op.element("result")
        if narrow.bits >= wide.bits or not is_full(op["mask"]):
            continue
        if op.attr("part") == "ODD" and _repeats_in_pairs(op["input"]):
            op.set_attr("part", "EVEN")  # which `cse` then merges with its twin
        only_pads = narrow.is_unsigned and wide.is_unsigned and op.attr("part") in _FIRST_PARTS
        if only_pads and _is_padded(op["input"], narrow.bits, wide.bits):
            op.replace_with(_read_as(op, _uncast(op["input"])))


def _read_as(op: Op, register: Value) -> Value:
    """The same bits, with the type of the op's result."""
    if register.type == op.result.type:
        return register
    return Builder.before(op).value("pto.vbitcast", register, result=op.result.type)


def _uncast(register: Value) -> Value:
    while cast := producer(register, "pto.vbitcast"):
        register = cast["input"]
    return register


def _repeats_in_pairs(register: Value) -> bool:
    source = producer(register, "pto.vbr", "pto.vlds")
    return source is not None and (
        source.name == "pto.vbr" or source.attr("dist") in _REPEATING_LOADS
    )


def _is_padded(register: Value, bits: int, lane_bits: int) -> bool:
    """Whether each lane of `lane_bits` is zero above its lowest `bits`."""
    register = _uncast(register)
    width = element_of(register.type).bits
    if load := producer(register, "pto.vlds"):
        return width == bits and load.attr("dist") == UNPACKING.get((lane_bits, bits), "")
    if narrowing := producer(register, "pto.vcvt"):
        widths = width, narrowing.element("input").bits
        is_first = narrowing.attr("part") in _FIRST_PARTS
        return widths == (bits, lane_bits) and is_first and is_full(narrowing["mask"])
    unpack = producer(register, "pto.vzunpack")
    if unpack is None or width != lane_bits:
        return False
    return bits == width // 2 or _is_padded(unpack["src"], bits, width // 2)
