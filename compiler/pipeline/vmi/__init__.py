"""Passes that lower logical vectors to physical registers; docs/vmi.md tells how.

Each of the four `vmi-` passes first does whatever the ones before it have left undone.
`layouts/` is what they choose by, and `lowering/` has the instructions for each op.
"""

PASSES = {
    "vmi-lower-unified-to-legacy": "one_spelling",
    "vmi-mask-granularity-assignment": "assign_granularity",
    "vmi-layout-assignment": "assign_layouts",
    "vmi-to-vpto": "to_vpto",
    "vpto-combine-reductions": "combine_reductions",
}
