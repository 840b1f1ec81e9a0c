"""The former place of `numerics.elements.dtype_of`."""

from compiler.simulator.numerics.elements import dtype_of

__all__ = ["dtype_of"]
