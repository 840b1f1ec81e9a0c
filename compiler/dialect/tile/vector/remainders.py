"""How the library computes `pto.tfmod`, `pto.trem` and their forms with a scalar.

Unless high precision is asked for, a float remainder is `a - whole(a / b) * b`, with each step
rounded to f32. That loses digits as the quotient grows, and is NaN for an infinite `b`.
"""

from compiler.chip import Arch, ByIsa
from compiler.dialect.enums import is_refined
from compiler.dialect.fields import OpLike
from compiler.dialect.types import F32


def remainder_is_exact(op: OpLike) -> bool:
    element = op.element("dst")
    is_asked = "precisionType" in op.spec.attributes and is_refined(op.attr("precisionType"))
    return element.is_integer or (element == F32 and is_asked)


def remainder_is_corrected(op: OpLike, arch: Arch) -> bool:
    """Whether `b` is added to an inexact remainder that has come out with the other sign."""
    return op.spec.name in ByIsa(a2a3=("pto.trem", "pto.trems"), a5=("pto.trem",))[arch.isa]
