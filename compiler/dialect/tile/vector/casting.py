"""How `pto.tcvt` rounds and saturates, which is not always as its attributes say."""

from compiler.chip import Arch, ByIsa
from compiler.dialect.fields import OpLike
from compiler.dialect.types import F16, F32

_LETTERS = {"RINT": "R", "CAST_RINT": "R", "ROUND": "A", "FLOOR": "F", "CEIL": "C", "TRUNC": "Z"}


def cast_rounding(op: OpLike) -> str:
    """The rounding, as the letter that the instructions use."""
    source, target, mode = op.element("src"), op.element("dst"), op.attr("rmode")
    if target.spelling == "!pto.hif8":  # which has no ties to even
        return "A"
    if source == F32 and target.spelling.startswith("f8"):
        return "R"
    if mode == "ODD" and (source, target) == (F32, F16):
        return "O"
    return _LETTERS.get(mode, "Z" if target.is_integer else "R")


def cast_saturates(op: OpLike, arch: Arch) -> bool:
    source, target = op.element("src"), op.element("dst")
    if target == F32:
        return False
    if target.spelling.startswith("f8"):  # the library leaves this to the core's control register
        return True
    # Without scratch, A2/A3 lets only results that are narrower than 32 bits wrap around.
    is_limited = ByIsa(a2a3=not op.has("tmp"), a5=False)[arch.isa]
    if is_limited and source.is_float and target.is_integer:
        return target.bits >= 32 or op.attr("sat_mode") == "ON"
    return bool(op.attr("sat_mode") == "ON")


def clamps_in_vpto(op: OpLike) -> bool:
    """Whether VPTO saturates whatever `sat_mode` says, as kernels written for ptoas expect."""
    return op.element("src").is_integer and op.element("dst").is_unsigned
