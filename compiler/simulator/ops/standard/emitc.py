"""Text for the C++ back end."""

from compiler.dialect.ir import Op
from compiler.dialect.standard.emitc import comment_of
from compiler.simulator.machine.decoding import Action, executes


@executes("emitc.verbatim")
def _verbatim(op: Op) -> Action:
    comment_of(op)
    return lambda: None
