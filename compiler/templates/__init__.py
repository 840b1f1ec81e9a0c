"""How each tile op becomes VPTO instructions, and how its template is chosen.

    ops/        the templates; start at `ops/vector/elementwise.py`
    builder/    what a template writes its instructions with

`selection` chooses among the templates of an op by their `constraints`.
"""
