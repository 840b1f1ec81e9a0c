"""What a template writes with: Python objects whose operators emit instructions.

An `Emitter` gives the op's operands as `buffers` and `values`.
`loops` walks over tiles, which it loads into `registers`.
"""
