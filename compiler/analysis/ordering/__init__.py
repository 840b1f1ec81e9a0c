"""Checks that signals order the pipes and the cores. It shares no logic with their insertion.

`order.py` judges one run of a core with vector clocks, `global_memory.py` what several cores do to
the same bytes, and `faults.py` words what goes wrong within a core. The simulator feeds these with
what really ran. `check.py` feeds them with the executor's traces, which need no data: a `follower`
for each core passes signals along `routes` and watches its `queues`, and `gaps.py` covers what a
trace leaves out.
"""
