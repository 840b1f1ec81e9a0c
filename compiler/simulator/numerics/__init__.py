"""Computation on arrays, shared by the levels. Nothing here knows of ops or memory.

Start at `data.py`, the form in which elements travel, and `elements.py`, their types.
"""
