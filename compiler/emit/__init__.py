"""Writes finished IR out: a package each for `cpp`, `llvm` and `bytecode`.

The two text back ends share `text` (lines that know their statement), `functions` (what kind of
function an op is), `signals` and `stray_attributes` (what they must not read).
"""
