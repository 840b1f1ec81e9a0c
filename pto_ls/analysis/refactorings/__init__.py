"""Edits that reach through a whole function or file, and are worked out only when asked for.

`offers` says which apply at the cursor, and `catalog` runs and checks them.
Each has a file, with an example at its top: `reshape_tile`, `retype_tile`, `place_tiles`,
`name_types` and `expand_aliases`. They share:

draft.py        a function's IR, whose changes become edits of its text
tile_flow.py    which write each read of a tile may see, under any name of its bytes
axes.py         which extents of tiles and windows must stay equal
sweeps.py       the loop that moves a window along, and its new step or bounds
parts.py        the pieces in which a trip takes its tiles, which grow and shrink with them
regrouping.py   whether that loop computes the same when its trips are cut differently
"""


class RefactoringError(ValueError):
    """The change cannot be derived. The message says why."""
