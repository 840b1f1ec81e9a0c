"""What can be known of an integer before a kernel runs.

`domain` has ranges and congruences, and `affine` sums of other values. Ops declare how they act
on these in `dialect.interfaces.integers`, and `analysis.integers` applies that to a program.
"""
