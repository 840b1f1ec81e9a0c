"""Passes that order the pipes."""

PASSES: dict[str, str] = {}
