"""Ops that make and combine mask registers."""

from compiler.dialect.ir import Op, users
from compiler.dialect.vpto.vector.masks import GRANULARITIES
from compiler.emit.llvm.intrinsics import coded, in_order, intrinsic, pto_ops
from compiler.emit.llvm.lowering import Lower
from compiler.emit.llvm.types import MASK
from compiler.emit.llvm.values import i32, undefined

WHICH_HALF = coded("part", in_order("LOWER HIGHER"))
_PATTERN = coded(
    "pattern",
    in_order(
        "PAT_ALL PAT_VL1 PAT_VL2 PAT_VL3 PAT_VL4 PAT_VL8 PAT_VL16 PAT_VL32 PAT_VL64 PAT_VL128 "
        "PAT_M3 PAT_M4 PAT_H PAT_Q _ PAT_ALLF"
    ),
)


def ignores_mask(op: Op) -> bool:
    return op.name == "pto.vsts" and (op.attr("dist") or "").startswith("1PT")


def _unless_ignored(make: Lower) -> Lower:
    def is_ignored(op: Op) -> bool:
        readers = users(op.result)
        return bool(readers) and all(map(ignores_mask, readers))

    return lambda at: undefined(MASK) if is_ignored(at.op) else make(at)


def _for_granularity(bits: str) -> dict[str, Lower]:
    return {
        f"pset_{bits}": _unless_ignored(intrinsic(f"pset.{bits}", _PATTERN)),
        f"pge_{bits}": _unless_ignored(intrinsic(f"pge.{bits}", _PATTERN, i32(0))),
        f"plt_{bits}": intrinsic(f"plt.{bits}.v300"),
        f"pltm_{bits}": intrinsic(f"pltm.{bits}.v300"),
        f"pintlv_{bits}": intrinsic(f"pintlv.{bits}"),
        f"pdintlv_{bits}": intrinsic(f"pdintlv.{bits}"),
    }


LOWERINGS = pto_ops(
    {
        **{op: lower for n in GRANULARITIES for op, lower in _for_granularity(f"b{n}").items()},
        **{name: intrinsic(f"{name}.z") for name in ("pand", "por", "pxor", "pnot")},
        "psel": intrinsic("psel"),
        "ppack": intrinsic("ppack.z", "input", WHICH_HALF),
        "punpack": intrinsic("punpack", "input", WHICH_HALF),
        "pbitcast": lambda at: at.operands,
    }
)
