"""The parts of MLIR's own dialects that PTO programs use, with MLIR 19's rules for them."""
