"""Ops on the vector unit's 256-byte registers and its mask registers."""
