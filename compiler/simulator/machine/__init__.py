"""The simulated chip (`memory.py`, `cores.py`), and what runs code on it.

`decoding.py` turns an op into a step, `interpreter.py` runs the steps of a function, and
`scheduling.py` lets the cores take turns.
"""

from compiler.simulator.machine.cores import STEP_LIMIT, Settings

__all__ = ["STEP_LIMIT", "Settings"]
