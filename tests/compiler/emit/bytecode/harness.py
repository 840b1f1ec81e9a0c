"""Modules to encode, and files that are made without the writer."""

from pathlib import Path

import pytest

from compiler.diagnostics import CompileError
from compiler.emit.bytecode import wire
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.wire import sized, unsigned
from tests.support import example, kernel, statement

HERE = Path(__file__).parent
# Written by the first release from `add.pto` beside it. Never write it anew.
STORED = (HERE / "add.ptobc").read_bytes()
ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
MAT = "!pto.tile_buf<mat, 16x16xi8, blayout=col_major, slayout=row_major>"
TILES = {
    "acc": ACC,
    "mat": MAT.replace("16x16", "32x32"),
    "fp": "!pto.tile_buf<scaling, 1x16xi64>",
    "out": "!pto.partition_tensor_view<16x16xi8>",
    "v": "!pto.tile_buf<vec, 16x16xf32>",
    "w": "!pto.tile_buf<vec, 16x16xf32>",
    "ix": "!pto.tile_buf<vec, 16x16xi32>",
    "n": "index",
}
CONSTANTS = """
    %a = arith.constant true
    %b = arith.constant -9223372036854775808 : i64
    %c = arith.constant -170141183460469231731687303715884105727 : i128
    %d = arith.constant 0x7FC00001 : f32
    %e = arith.constant -1.5 : bf16
    %f = arith.constant dense<[1, 2]> : vector<2xi32>
"""
CONTROL_FLOW = """
    %less = arith.cmpi slt, %n, %n : index
    %below = arith.cmpi ult, %n, %n : index
    %sum = scf.for %i = %n to %n step %n iter_args(%so_far = %n) -> index {
      %next = scf.if %less -> index { scf.yield %i : index } else { scf.yield %so_far : index }
      scf.if %below { func.call @elsewhere() : () -> () }
      scf.yield %next : index
    }
"""
SAMPLES = {
    **{name: example(name) for name in ("add", "matmul", "softmax")},
    "empty": "module {}",
    "named": 'module @"模块" attributes {pto.note = "a\\0A}"} { func.func private @"a b"(i32) -> i32 }',
    "name of any bytes": r'func.func private @"a\FF"()',
    "constants": kernel(CONSTANTS),
    "control flow": kernel(CONTROL_FLOW, "%n: index") + "func.func private @elsewhere()",
    "events": kernel(
        "pto.record_event [#pto.sync_op_type<TLOAD>, #pto.sync_op_type<TVEC>, #pto.event<EVENT_ID3>]\n"
        "pto.wait_event [#pto.pipe_event_type<TLOAD>, #pto.pipe_event_type<TVEC>, #pto.event<EVENT_ID3>]"
    ),
    "valid extent": statement(
        "%t = pto.alloc_tile valid_col = %n : !pto.tile_buf<vec, 8x8xf32, valid=8x?>", n="index"
    ),
    "reordered operands": statement(
        "pto.tscatter ins(%v, %ix : {v}, {ix}) outs(%w : {w})\n"
        '"pto.tstore"(%acc, %out, %fp) {operandSegmentSizes = array<i32: 1, 1, 1, 0>}'
        " : ({acc}, {out}, {fp}) -> ()",
        **TILES,
    ),
    "foreign op": kernel('%a:2 = "other.op"() ({ "other.end"() : () -> () }) : () -> (i1, f16)'),
}


def file_of(ops, strings=(), types=(), constants=(), arguments=(), more=()):
    """A file made without the writer, with one function `f` of these op records and a return."""
    signature = f"({', '.join(types[number - 1] for number in arguments)}) -> ()"
    strings = [*strings, *types, signature, "f"]
    first_type = len(strings) - len(types) - 2
    entries = [b"\0\1" + unsigned(first_type + n) for n in range(len(types) + 1)]
    module = b"\0\x40\0\0\1" + unsigned(len(strings) - 1, len(entries), 0, 0)
    module += unsigned(1, len(arguments), *arguments, len(ops) + 1) + b"".join(ops) + b"\1\x60\0\0"
    tables = [[sized(string.encode()) for string in strings], entries, [], constants]
    contents = [unsigned(len(table)) + b"".join(table) for table in tables]
    return wire.container([*zip(wire.REQUIRED_SECTIONS, [*contents, module], strict=True), *more])


def refusal(data):
    with pytest.raises(CompileError) as raised:
        decode_module(data)
    (found,) = raised.value.diagnostics
    return f"{found.code}: {found.message}"
