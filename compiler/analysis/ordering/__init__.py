"""Checks that flags, locks and barriers order the pipes. It shares no logic with their insertion.

`order.py` judges one run of a core, and `faults.py` words what it finds. The simulator feeds it
with what really ran. `check.py` feeds it with `walks.py`: runs that need no data, only the numbers
that `inputs.py` chooses. `places.py` has their addresses, and `gaps.py` covers what they leave out.
"""
