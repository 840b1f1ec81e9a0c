"""Passes that tidy any IR, whatever its level."""

PASSES = {
    "canonicalize": "canonicalize",
    "cse": "cse",
    "loop-invariant-code-motion": "hoist_invariants",
}
