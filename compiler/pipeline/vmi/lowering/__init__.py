"""The instructions for each VMI op.

A family's `LOWERINGS` maps op names to functions that give each result's registers. They work
for any layouts, by shuffling where they must; `ports` says which layouts need no shuffle.
"""
