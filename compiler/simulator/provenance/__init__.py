"""Where a number came from. A second run, with a `record.Recorder`, keeps what each op did.

`dependence.py` finds the elements behind one element of a result, `history.py` follows those back
to the loads, and `places.py` names them.
"""
