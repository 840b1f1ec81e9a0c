"""Checks that flags, locks and barriers order the pipes. It shares no logic with their insertion.

`order.py` judges one run of a core. `walks.py` finds runs worth judging without any data, and
`check.py` joins the two. The simulator feeds `order.py` with what really ran.
"""
