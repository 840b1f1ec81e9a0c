"""Facts about programs that passes, lints and the editor share. Nothing here changes the IR.

Integers: `integers` computes them, `ranges` bounds them, and `linear` writes them as sums.
Structure: `dominance`, `calls`, and `cores`, which says which core can run an op.
Memory that may be touched, on any run: `aliasing` follows a value to its sources, `regions` to its
bytes; `footprints` gives the accesses of an op, and `liveness` the lifetime of a tile.
What surely happens, on one run that can be named: `rehearsal/` for tiles, `ordering/` for pipes.
"""
