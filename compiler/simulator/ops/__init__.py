"""What each op does, by level. `machine/decoding.py` says how a decoder is written.

A level's modules are loaded together, when a kernel first reaches one of its ops.
"""
