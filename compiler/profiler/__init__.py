"""Estimates where the cycles of a launch go, with no device and no arithmetic on data.

Start at `launch.py`. It has `tracing` run each core of a block on the path executor, and `schedule`
lay the steps out on the pipes. `pricing` says what one step costs; on a chip with vector registers
it asks `templates` for a tile op's instructions, and `registers` for their time. `summary` adds it
all up to the `results`.
"""
