"""The path executor: runs kernels on their integers, tiles and views, and computes no data.

Ranges say what a value may be. This says what it is, on a path that a launch really takes, so that
a finding can give a witness. Start at `executor.py`, which takes the `state` of one core through
its control flow. `paths.py` runs all cores of a launch for several choices of the `inputs`.
`traces.py` has what they give, and `contents.py` pairs the reads in a trace with its writes.
`concrete.py` runs a core with real arguments instead, and `sampling.py` shortens its long loops.
"""
