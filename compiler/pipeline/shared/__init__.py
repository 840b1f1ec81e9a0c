"""The passes that run before either back end.

After them every tile is an argument, a `pto.alloc_tile` with an address, a `pto.declare_tile`, or
a reinterpretation of one; queues are `!pto.pipe` values with their flags; and each
`pto.make_tensor_view`, with its loads and stores, has a `layout`.
"""

from compiler.pipeline.options import Backend, Options

PASSES = {
    "pto-lower-generic-ops": "scalars",
    "pto-check-view-widening": "check_view_widening",
    "pto-check-source": "check_source",
    "pto-check-level": "check_level",
    "pto-check-release": "check_release",
    "pto-validate-inttoptr-uses": "check_inttoptr",
    "pto-check-tile-helpers": "check_tile_helpers",
    "pto-normalize-uncovered-tile-sections": "assign_cores",
    "pto-inline-backend-helpers": "inline_helpers",
    "pto-inline-view-helpers": "inline_view_helpers",
    "pto-lower-frontend-pipe-ops": "queues.lower",
    "pto-infer-validate-pipe-init": "queues.infer_split",
    "pto-lowering-sync-to-pipe": "lower_events",
    "pto-check-tile-copies": "check_tile_copies",
    "pto-infer-layout": "infer_layout",
    "pto-resolve-fp4-views": "resolve_fp4_views",
    "pto-a5-normalize-tmov": "normalize_moves",
    "pto-keep-sources": "keep_sources",
    "pto-materialize-implicit-tmp": "scratch_tiles",
    "pto-rematerialize-fixpipe-vector-quant": "queues.repeat_scales",
    "pto-plan-memory": "plan_memory",
    "pto-resolve-reserved-buffers": "queues.resolve",
    "pto-check-overlap": "check_overlap",
    "pto-remove-identity-tmov": "remove_identity_moves",
    "pto-resolve-buffer-select": "resolve_tile_views",
    "pto-check-library": "check_library",
}


def passes(options: Options, backend: Backend) -> list[str]:
    is_cpp = backend == "emitc"
    steps = [
        "pto-check-view-widening",
        "pto-check-source",
        "pto-check-level",
        options.version and "pto-check-release",
        "pto-check-tile-helpers",
        is_cpp and "pto-validate-inttoptr-uses",
        "pto-inline-backend-helpers" if is_cpp else "pto-inline-view-helpers",
        "pto-normalize-uncovered-tile-sections",
        "pto-lower-frontend-pipe-ops",
        "pto-infer-validate-pipe-init",
        "pto-lowering-sync-to-pipe",
        "canonicalize",
        "pto-check-tile-copies",
        options.infer_layout and "pto-infer-layout",
        is_cpp and "pto-resolve-fp4-views",
        "pto-a5-normalize-tmov",
        is_cpp and "pto-keep-sources",
        "pto-materialize-implicit-tmp",
        "pto-rematerialize-fixpipe-vector-quant",
        options.level != "level3" and "pto-plan-memory",
        "pto-resolve-reserved-buffers",
        "pto-check-overlap",
        "pto-remove-identity-tmov",
        options.sync == "insert" and "pto-insert-sync",
        options.sync == "locks" and "pto-bufid-sync",
        options.sync == "barriers" and "pto-inject-barrier-all-sync",
        "pto-resolve-buffer-select",
        is_cpp and options.checks_library and "pto-check-library",
        "cse",
    ]
    return [step for step in steps if isinstance(step, str)]
