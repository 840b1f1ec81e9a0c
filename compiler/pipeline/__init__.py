"""The passes, the order in which they run, and the options that choose them.

Start at `driver.py`, which hands a module to `backends.py`. That runs `shared/` and `sync/`, then
for the VPTO back end `vpto/` and `vmi/`; `cleanup/` serves them all. `manager.py` runs one pass.
"""
