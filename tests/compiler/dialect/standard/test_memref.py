"""The verdicts are those of `mlir-opt` 19."""

import pytest

from tests.support import codes, findings, statement

WINDOW = "memref<4x4xf32, strided<[8, 1]>>"


def subview(lists, result):
    return f"%r = memref.subview %m{lists} : {{m}} to {result}"


def reinterpret(sizes, strides, result=WINDOW):
    lists = f"offset: [0], sizes: [{sizes}], strides: [{strides}]"
    return f"%r = memref.reinterpret_cast %m to {lists} : {{m}} to {result}"


def program(op):
    return statement(op, m="memref<8x8xf32>", n="index")


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (subview("[0, 0] [4, 4] [1, 1]", WINDOW), []),
        (subview("[1, 2] [1, 4] [1, 1]", "memref<4xf32, strided<[1], offset: 10>>"), []),
        (subview("[%n, 0] [%n, 4] [1, 2]", "memref<?x4xf32, strided<[8, 2], offset: ?>>"), []),
        (subview("[0, 0] [4, 4] [1, 1]", "memref<4x4xf32>"), ["view-shape"]),
        (subview("[0, 1] [4, 4] [1, 1]", WINDOW), ["view-shape"]),
        (subview("[0, 0] [%n, 4] [1, 1]", WINDOW), ["view-shape"]),
        (subview("[0] [4, 4] [1, 1]", WINDOW), ["operand-count"]),
        (subview("[-1, 0] [4, 4] [1, 1]", WINDOW), ["operand-value"]),
        (subview("[0, 0] [8, 8] [1, 1]", "memref<8x8xf32, 1>"), ["memory-space"]),
        (reinterpret("%n, 4", "8, 1"), []),
        (reinterpret("4, 4", "4, 1", "memref<4x4xf32>"), []),
        (reinterpret("4, 5", "8, 1"), ["view-shape"]),
        (reinterpret("4, 4", "4, 1"), ["view-shape"]),
        (reinterpret("4", "8, 1"), ["operand-count"]),
        ("%r = memref.cast %m : {m} to memref<?x8xf32>", []),
        ("%r = memref.cast %m : {m} to memref<7x8xf32>", ["view-shape"]),
        ("%r = memref.cast %m : {m} to memref<8x8xf32, strided<[16, 1]>>", ["view-shape"]),
        ("%r = memref.alloc(%n) : memref<?x4xf32>", []),
        ("%r = memref.alloca() : memref<?xf32>", ["operand-count"]),
        ("%r = memref.load %m[%n] : {m}", ["operand-count"]),
        ('%r = "memref.load"(%m, %n, %n) : ({m}, index, index) -> f16', ["element-type"]),
    ],
)
def test_rules(op, expected):
    assert codes(program(op)) == expected


def test_a_wrong_window_is_told_its_type():
    (found,) = findings(program(subview("[1, 0] [4, 4] [1, 1]", "memref<4x4xf32>")))
    assert found.message.endswith("memref<4x4xf32, strided<[8, 1], offset: 8>>")
