"""The verdicts are those of `mlir-opt` 19."""

import pytest

from tests.support import codes, statement

TYPES = {"i": "i32", "n": "index", "f": "f32", "v": "vector<4xf32>", "flags": "vector<4xi1>"}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("addi %i, %i overflow<nsw> : i32", "addi %f, %f : f32"),
        ("cmpf olt, %v, %v : {v}", "cmpf olt, %i, %i : i32"),
        ("extsi %i : i32 to i64", "extsi %i : i32 to i16"),
        ("truncf %f upward : f32 to f16", "truncf %f : f32 to f32"),
        ("index_cast %n : index to i32", "index_cast %n : index to index"),
        ("bitcast %f : f32 to i32", "bitcast %f : f32 to i64"),
        ("fptosi %v : {v} to vector<4xi32>", "fptosi %v : {v} to i32"),
        ("select %flags, %v, %v : {flags}, {v}", "select %flags, %i, %i : {flags}, i32"),
        ("constant 1 : i8", "constant 1 : ui8"),
    ],
)
def test_types(right, wrong):
    assert codes(statement(f"%r = arith.{right}", **TYPES)) == []
    assert set(codes(statement(f"%r = arith.{wrong}", **TYPES))) == {"operand-type"}
