"""Rewrites the scalar `pto` ops into `arith` and `math`; `lower` says how."""

from compiler.dialect.ir import Op
from compiler.dialect.types import TileType
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    lower_scalar_ops(module)


def lower_scalar_ops(module: Op) -> None:
    if found := list(filter(_is_scalar_op, module.nested())):
        from compiler.pipeline.shared.scalars.lower import lower  # most modules have none

        for op in found:
            lower(op)


def _is_scalar_op(op: Op) -> bool:
    if op.name == "pto.bitcast":  # it takes tiles too
        return not isinstance(op.result.type, TileType)
    return op.spec.level == "scalar"
