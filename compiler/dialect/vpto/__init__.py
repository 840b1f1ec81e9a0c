"""VPTO ops: the instructions of each unit, on pointers and registers.

`vector` is the vector unit, `cube` the matrix unit and `dma` the copy engines. The `mte_*` and
`mad` wrappers stand beside the instructions that they expand to.
"""
