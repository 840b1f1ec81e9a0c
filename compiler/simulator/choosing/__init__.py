"""Chooses the arguments that a launch is not given. `launches.choose_launch` is the way in.

`survey.py` judges one plan for the integers on the path executor, `search.py` improves the plan,
and `launches.py` sizes the buffers by it and picks their data.
"""
