import random
import tracemalloc
from collections import Counter

import pytest

from compiler.diagnostics import CompileError
from compiler.emit.bytecode import wire
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.wire import Section, unsigned
from compiler.emit.bytecode.writer import encode_module
from compiler.frontend.document import Document
from tests.compiler.emit.bytecode.harness import ACC, HERE, SAMPLES, STORED, TILES, file_of, refusal
from tests.support import findings, module_of, printed


def test_a_stored_file_still_reads():
    assert printed(decode_module(STORED)) == printed(
        printed((HERE / "add.pto").read_text(), generic=True)
    )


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
        (file_of([b"\5\x10\0\0\0\x09"]), "no `#pto.event` number 9"),
        (file_of([b"\4\0\0\1"]), "no list mode 1"),
        (file_of([b"\2\x10" + b"\x80" * 11]), "longer than 10 bytes"),
        (file_of([b"\3\x20\0\0\1"], constants=[b"\3\0"]), "given a list of indices"),
        (file_of([], types=["f32"], constants=[b"\2\1\1\0"]), "of type f32 has 1 byte"),
        (file_of([b"\x34\x12\0"]), "no opcode 0x1234"),
        (file_of([b"\x71\x10\0\7"]), "no value number 7"),
        (file_of([], types=["f32"], constants=[b"\1\1\0"]), "an integer has the type 'f32'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, reason):
    assert refusal(data).startswith("invalid-bytecode: cannot read the bytecode at byte ")
    assert reason in refusal(data)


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
