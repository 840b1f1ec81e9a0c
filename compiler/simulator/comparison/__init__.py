"""Runs two versions of a kernel on the same arguments. Start at `versions.py`.

results.py      what a run leaves in global memory, and when two such results are the same
dataflow.py     a run as a graph of statements, with fingerprints of their data
divergence.py   the statement at which the values behind a wrong element first part
versions.py     the two runs, and the verdict
validation.py   a compilation's output against its source, and the pass that is to blame
"""
