"""In C++, a pointer made from an integer serves scalar loads and stores only."""

from compiler.dialect.ir import Op, users
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested("pto.inttoptr"):
        for user in users(op.result):
            if user.name not in ("pto.load_scalar", "pto.store_scalar"):
                message = (
                    f"this pointer is used by `{user.name}`, but one made from an integer serves "
                    "only `pto.load_scalar` and `pto.store_scalar`; add offsets to the integer"
                )
                compilation.report(op.finding("operand-value", message, (user, "it is used here")))
