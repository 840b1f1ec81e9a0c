"""Tile-level ops: views of global memory, on-chip tiles, and their synchronisation.

`storage` makes what the others work on, `movement` carries it between memories, and `vector` and
`matmul` compute. `rules` and `measures` hold the checks that they share; `vector/unary.py` is a
short example of their use.
"""
