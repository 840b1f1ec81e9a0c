"""Passes that lower logical vectors to physical registers."""

PASSES: dict[str, str] = {}
