"""The passes of the VPTO back end."""

from compiler.pipeline.options import Options

PASSES = {
    "vpto-split-cv-module": "split_cores",
    "inline": "inline_helpers",
    "pto-expand-tile-op": "expand_tile_ops",
    "pto-fold-tile-buf-intrinsics": "fold_buffers",
}
_TIDY = ("canonicalize", "cse")


def passes(options: Options) -> list[str]:
    return [
        "vpto-split-cv-module",
        # Tile ops and views become instructions and pointers.
        "inline",
        "pto-expand-tile-op",
        "pto-fold-tile-buf-intrinsics",
        # Logical vectors become registers.
        *_TIDY,
        # Instructions take the form that the hardware has.
        "loop-invariant-code-motion",
        *_TIDY,
    ]
