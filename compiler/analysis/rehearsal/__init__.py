"""Runs a function on what is known before it is launched, for the lints of memory and bounds.

Start at `run.py`. `tiles.py` has the values that it computes, `moments.py` says where in the run a
step is, and `contents.py` finds the write that each read sees. An input stays unknown here, so a
finding holds for every launch; `ordering/` instead chooses numbers for the inputs.
"""
