"""Code that each SIMT thread runs on its own scalars: `threads` and `arithmetic`."""
