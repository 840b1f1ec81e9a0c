"""Facts about programs that passes, lints and the editor share. Nothing here changes the IR.

Each analysis asks ops through `dialect.interfaces`.

Structure: `dominance`, `calls`, `value_flow`, and `cores` and `launches`, which say who runs what.
What may happen, on any run: `integers` has the numbers that a value can be, and `regions` the bytes
that it can stand for. `footprints` gives the accesses of an op, and `liveness` a tile's lifetime.
What surely happens, on a run that can be named: `execution/` finds it, and `ordering/` judges it.
Both kinds describe memory with `buffers` and `byte_regions`.
What a lowering needs of tiles and views: `strides` and `alignment`, both by `propagation`.
"""
