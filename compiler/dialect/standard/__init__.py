"""The parts of MLIR's own dialects that PTO programs use."""
