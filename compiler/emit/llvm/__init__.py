"""LLVM 19 IR that calls the `llvm.hivm.*` intrinsics.

Start at `module.emit_llvm`. `linking` names the functions; a `lowering.Lowering` then takes each op
through the table in `ops`, most of whose entries are in the words of `intrinsics`. `builder` and
`values` know LLVM and nothing of PTO, and `types` leads from the one to the other.
"""
