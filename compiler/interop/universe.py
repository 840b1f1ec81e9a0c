"""The entry point by which xDSL's tools find the `pto` dialect."""

from xdsl.ir import Dialect
from xdsl.universe import Universe


def _load_dialect() -> Dialect:
    # xDSL imports this module at each start, whether or not its input has a `pto` op.
    from compiler.interop.dialect import PTO

    return PTO


UNIVERSE = Universe(all_dialects={"pto": _load_dialect})
