"""Passes that lower logical vectors to physical registers; docs/vmi.md tells how.

Each of the four `vmi-` passes first does whatever the ones before it have left undone.
"""

PASSES = {
    "vmi-lower-unified-to-legacy": "one_spelling",
    "vmi-mask-granularity-assignment": "assign_granularity",
    "vmi-layout-assignment": "assign_layouts",
    "vmi-to-vpto": "to_vpto",
    "vpto-combine-reductions": "combine_reductions",
}
