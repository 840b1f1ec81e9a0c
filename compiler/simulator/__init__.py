"""Runs kernels of any level on NumPy. `launch.run_kernel` is the way in.

Each folder builds on those before it:

    numerics/   what an operation does to elements, written once for all levels
    machine/    memories, cores and their scheduling, and the interpreter
    handles/    the values that name memory: tiles and views
    ops/        a decoder for each op, by level
    debugging/  breakpoints, stepping, and what a stopped core shows
    choosing/   the arguments that a launch is not given
    provenance/ where a number came from
"""
