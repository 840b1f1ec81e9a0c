"""Many files at once, for `--check` and the editor alike.

A `survey` finds the kernels. Each gets one of the `reports`, made of plain `records` that the
`cache` keeps. `linking` compares the functions of different files, and `origins` leads from
findings to the Python that generated them.
"""
