"""Tile-level ops: views of global memory, on-chip tiles, and their synchronisation."""
