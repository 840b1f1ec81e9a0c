"""How `findings` are written: as `text` for people, for a `machine`, or as a `diff`."""
