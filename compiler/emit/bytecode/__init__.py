"""PTO-BC v0, the bytecode that ptoas reads.

`writer.encode_module` writes it from IR, and `reader.decode_module` reads it to text. Both stand
on `wire` (the container and its numbers) and `opcodes` (the short records); `tables` reads the
strings, types and constants that the ops refer to.
"""
