import random
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compiler.diagnostics import CompileError
from compiler.emit.bytecode import opcodes, wire
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.wire import Section, sized, unsigned
from compiler.emit.bytecode.writer import encode_module
from compiler.frontend.document import Document
from tests.support import example, findings, kernel, module_of, printed, statement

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


def test_a_stored_file_still_reads():
    assert printed(decode_module(STORED)) == printed(
        printed((HERE / "add.pto").read_text(), generic=True)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_module_reads_back_unchanged(name):
    text = decode_module(encode_module(module_of(SAMPLES[name])))
    assert printed(text, generic=True) == printed(SAMPLES[name], generic=True)


def test_opcodes_keep_their_numbers():
    last_of_each_run = {0x0006: "pto.section.cube", 0x109E: "pto.yield", 0x2008: "arith.subi"}
    assert {code: opcodes.BY_OPCODE[code][0].name for code in last_of_each_run} == last_of_each_run


def test_short_records_have_the_layout_of_the_format():
    constant, add = b"\x03\x20\0\0\1", b"\0\x20\0\0\0\1"
    data = file_of([constant, add], types=["i8"], constants=[b"\1\1\x7e"])
    assert "arith.constant -2 : i8\n    %0 = arith.addi" in printed(decode_module(data))
    text = kernel("%a = arith.constant -2 : i8\n%b = arith.addi %a, %a : i8")
    assert b"\x03\x20\0\0\2" in encode_module(module_of(text))


@pytest.mark.parametrize("record", [b"\x66\x10\0\0\2\1", b"\x65\x10\0\3\0\1\2"])
def test_both_old_records_of_a_scaled_store_read(record):
    data = file_of([record], types=[ACC, TILES["out"], TILES["fp"]], arguments=[1, 2, 3])
    assert '"pto.tstore"(%0, %1, %2) {operandSegmentSizes = array<i32: 1, 1, 1, 0>}' in (
        decode_module(data)
    )


def test_debug_locations_reach_the_findings():
    debug = unsigned(1, 0, 0) + unsigned(0) + unsigned(1, 0, 0, 0, 12, 5, 12, 6) + unsigned(0)
    add = b"\0\x20\0\0\0\1"
    more = [(Section.DEBUG, debug), (Section.EXTRA, b"anything")]
    data = file_of([add], ["model.py"], ["f32"], arguments=[1], more=more)
    assert findings(decode_module(data))[0].message.endswith("(from model.py:12:5)")


@given(st.integers(-(2**63), 2**63 - 1))
def test_numbers_read_back(number):
    data = wire.signed(number) + unsigned(number % 2**64)
    stream = wire.Stream(data, "a test", 0, len(data))
    assert (stream.signed(), stream.unsigned(), stream.at) == (number, number % 2**64, len(data))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("module { module {} }", "only functions"),
        ("func.func @f() {\n cf.br ^next\n^next:\n return\n}", "targets of `cf.br`"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(text, reason):
    with pytest.raises(CompileError, match=f"unsupported: .*{reason}"):
        encode_module(module_of(text))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (STORED[:-3], "in the file: it ends 3 bytes too early"),
        (STORED + b"\0", "nothing accounts for its last 1 byte"),
        (STORED[:6] + b"\1" + STORED[7:], "of version 1"),
        (STORED[:14] + b"\2" + STORED[15:], "section of kind 2 cannot stand here"),
        (STORED[:19] + unsigned(2**60) + STORED[28:], f"claims {2**60} items"),
        (STORED.replace(b"index", b"ind\xffx"), "not UTF-8"),
        (STORED.replace(b"index", b"i1) {"), "is no type or attribute"),
        (file_of([b"\x34\x12\0"]), "no opcode 0x1234"),
        (file_of([b"\x71\x10\0\7"]), "no value number 7"),
        (file_of([], types=["f32"], constants=[b"\1\1\0"]), "an integer has the type 'f32'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, reason):
    assert refusal(data).startswith("invalid-bytecode: cannot read the bytecode at byte ")
    assert reason in refusal(data)


def test_every_truncation_is_refused():
    for size in range(len(wire.MAGIC), len(STORED)):
        assert "too early" in refusal(STORED[:size])


def test_mutants_are_refused_or_checked_in_little_memory():
    rng, outcomes = random.Random(0), Counter()
    originals = [encode_module(module_of(text)) for text in SAMPLES.values()]
    tracemalloc.start()
    try:
        for _ in range(400):
            data = bytearray(rng.choice(originals))
            for _ in range(rng.randint(1, 3)):
                # Half of them aim at the end, where the ops are.
                at = rng.randrange(rng.choice([len(wire.MAGIC), len(data) * 3 // 4]), len(data))
                noise = rng.choice([rng.randbytes(1), unsigned(rng.randrange(8)), unsigned(2**40)])
                data[at : at + len(noise)] = noise
            try:
                Document(decode_module(bytes(data)))
                outcomes["read"] += 1
            except CompileError as error:
                outcomes[error.diagnostics[0].code] += 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert set(outcomes) == {"read", "invalid-bytecode"}
    assert peak < 16 << 20


def test_a_small_file_cannot_become_a_huge_text():
    uses = b"\2\x40\0" + unsigned(100_000) + bytes(100_000)
    data = file_of([uses], types=["a" * 100_000], arguments=[1])
    assert refusal(data).endswith("its text is larger than the limit of 32 MiB")


def test_nesting_is_limited():
    section = b"\6\0\0\0" + unsigned(1, 0, 1)
    assert refusal(file_of([section * 5000])).endswith("regions nest over 100 deep")
