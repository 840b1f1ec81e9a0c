"""Checks that flags, locks and barriers order the pipes. It shares no logic with their insertion.

`order.py` judges one run of a core, and `faults.py` words what it finds. The simulator feeds it
with what really ran. `check.py` feeds it with the executor's traces, which need no data, and
`gaps.py` covers what those leave out.
"""
