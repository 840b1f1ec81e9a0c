"""Writes each op that the chosen release of ptoas lacks as its counterpart in that release.

Templates and passes write `pto.load_scalar`, for example, which is `pto.load` from 0.64 on.
"""

from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.scalars.lower import as_counterpart


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested():
        is_lacking = not op.spec.lifetime.includes(compilation.options.version)
        if is_lacking and (counterpart := op.counterpart()):
            op.replace_with(*as_counterpart(op, counterpart))
