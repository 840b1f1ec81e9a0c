"""In C++, a pointer made from an integer serves scalar loads and stores only."""

from compiler.dialect.ir import Op, users
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested("pto.inttoptr"):
        for user in users(op.result):
            if not user.is_scalar_access:
                message = (
                    f"this pointer is used by `{user.name}`, but one made from an integer serves "
                    "only scalar loads and stores; add offsets to the integer"
                )
                compilation.report(op.finding("operand-value", message, (user, "it is used here")))
