"""Passes that tidy any IR, whatever its level."""

PASSES: dict[str, str] = {}
