"""The passes of the VPTO back end."""

PASSES: dict[str, str] = {}
