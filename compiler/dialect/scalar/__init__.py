"""Scalar arithmetic under `pto` names, for any chip, back end and kind of core.

Nearly each of these ops has an `arith` or `math` op as its counterpart. It becomes that op before
anything else looks at the IR; see `compiler.pipeline.shared.scalars`.
"""
