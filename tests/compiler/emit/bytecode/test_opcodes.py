import zlib

from compiler.dialect.registry import lookup
from compiler.emit.bytecode import opcodes


def test_opcodes_keep_their_numbers():
    last_of_each_run = {0x0006: "pto.section.cube", 0x109E: "pto.yield", 0x2008: "arith.subi"}
    assert {code: opcodes.BY_OPCODE[code][0].name for code in last_of_each_run} == last_of_each_run


def test_no_record_ever_changes():
    """Stored files depend on them. Do not renew this digest."""
    records = [record for variants in opcodes.BY_OPCODE.values() for record in variants]
    shapes = [(r.opcode, r.variant, r.name, r.operands, r.results, r.regions) for r in records]
    assert zlib.crc32(repr(shapes).encode()) == 2602162703


def test_the_roles_of_a_record_are_operands_of_its_op():
    for name, records in opcodes.BY_NAME.items():
        for role in (role for record in records for role in record.roles):
            assert role in lookup(name).operands
