"""The passes of the VPTO back end. Start at `passes`, which gives their order.

`simt/` turns SIMT sections into functions, `wrappers/` writes control words, and `addresses/` takes
address arithmetic out of loops. Tile ops are lowered by `compiler.templates`, whose loops `fusion/`
joins.
"""

from compiler.pipeline.options import Options

PASSES = {
    "vpto-split-cv-module": "split_cores",
    "inline": "inline_helpers",
    "vpto-lower-queues": "queues",
    "pto-expand-tile-op": "expand_tile_ops",
    "pto-fold-tile-buf-intrinsics": "fold_buffers",
    "pto-fuse-tile-ops": "fusion",
    "vpto-ptr-normalize": "normalize_pointers",
    "pto-unroll-simt-for": "simt.unroll_loops",
    "pto-materialize-simt-persistent-fragment": "simt.persistent_fragments",
    "pto-outline-simt-sections": "simt.outline_sections",
    "vpto-optimize-vcvt": "simplify_conversions",
    "vpto-mask-simplify": "simplify_masks",
    "vpto-expand-wrapper-ops": "wrappers",
    "pto-expand-soft-lib": "software_routines",
    "pto-infer-vpto-vecscope": "infer_scopes",
    "pto-insert-vecscope-mem-bar": "memory_barriers",
    "pto-canonicalize-integer-address": "addresses.integer_addresses",
    "pto-absorb-addptr": "addresses.absorb_addptr",
    "vpto-soft-postupdate": "addresses.post_update",
    "pto-narrow-vpto-loop-counters": "narrow_counters",
    "vpto-respell-for-release": "respell_for_release",
    "pto-validate-vpto-emission-ir": "validate",
}
_ADDRESSES = ("pto-canonicalize-integer-address", "pto-absorb-addptr", "vpto-soft-postupdate")
_EXPANSION = ("pto-expand-tile-op", "pto-fold-tile-buf-intrinsics")  # fusion runs these itself
_TIDY = ("canonicalize", "cse")
TO_REGISTERS = (
    "vmi-lower-unified-to-legacy",
    "vmi-mask-granularity-assignment",
    "vmi-layout-assignment",
    "vmi-to-vpto",
)


def passes(options: Options) -> list[str]:
    return [
        "vpto-split-cv-module",
        # Tile ops and views become instructions and pointers.
        "inline",
        "vpto-ptr-normalize",
        "vpto-lower-queues",
        *(["pto-fuse-tile-ops"] if options.op_fusion else _EXPANSION),
        # Logical vectors become registers.
        *_TIDY,
        *TO_REGISTERS,
        # Instructions take the form that the hardware has.
        "pto-unroll-simt-for",
        "pto-materialize-simt-persistent-fragment",
        "pto-outline-simt-sections",
        "vpto-optimize-vcvt",
        "vpto-mask-simplify",
        "vpto-expand-wrapper-ops",
        "pto-expand-soft-lib",
        "pto-infer-vpto-vecscope",
        *(["pto-insert-vecscope-mem-bar"] if options.adds_memory_barriers else ()),
        *(_ADDRESSES if options.soft_post_update else ()),
        "loop-invariant-code-motion",
        "pto-narrow-vpto-loop-counters",
        *_TIDY,
        "vpto-combine-reductions",
        *(["vpto-respell-for-release"] if options.version else ()),
        "pto-validate-vpto-emission-ir",
    ]
