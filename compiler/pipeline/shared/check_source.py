"""The rules of a compilable program beyond well-formed IR. Gives tail hints one spelling."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.attributes import StringAttr
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.ir import Op, constant_of
from compiler.dialect.standard.func import CAST
from compiler.dialect.tile.sync import TAIL_HINT
from compiler.dialect.types import ConvTileType, StructType
from compiler.pipeline.manager import Compilation

_MOVES = ("pto.tload", "pto.textract", "pto.tmov", "pto.ttrans")
_TAIL_HINTS = {
    "default": "barrier_all",
    "barrier_all": "barrier_all",
    "mte3_to_s_event0": "setwait_mte3_to_s_event0",
    "setwait_mte3_to_s_event0": "setwait_mte3_to_s_event0",
}


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested():
        spec = op.spec
        if spec.is_function or (spec.flow and not spec.is_call) or op.name == CAST:
            compilation.report(*_keeps_structs_local(op))
        if spec.is_function:
            compilation.report(*_normalise_tail_hint(op))
        elif isinstance(spec.flow, CountedLoop):
            compilation.report(*_step_is_positive(op))
        elif op.name in _MOVES:
            compilation.report(*_moves_no_conv_tile(op))


def _step_is_positive(loop: Op) -> Iterator[Diagnostic]:
    if (step := constant_of(loop["step"])) is not None and step <= 0:
        yield loop.finding("operand-value", f"the loop's step is {step}, but must be 1 or more")


def _keeps_structs_local(op: Op) -> Iterator[Diagnostic]:
    signature = op.attr("function_type")
    passed = (*signature.inputs, *signature.outputs) if signature else op.result_types
    if struct := next((type for type in passed if isinstance(type, StructType)), None):
        message = (
            f"`{op.name}` hands on a {struct}, but a struct lives on the stack and can only be "
            "used through the result of its own `pto.declare_struct`"
        )
        yield op.finding("operand-type", message)


def _normalise_tail_hint(function: Op) -> Iterator[Diagnostic]:
    if isinstance(hint := function.attr(TAIL_HINT), str):
        if known := _TAIL_HINTS.get(hint.lower().replace("-", "_")):
            function.set_attr(TAIL_HINT, StringAttr(known))
        else:
            message = f'`{TAIL_HINT}` is "barrier-all" or "mte3-to-s-event0", not {hint!r}'
            yield function.finding("attribute-value", message)


def _moves_no_conv_tile(op: Op) -> Iterator[Diagnostic]:
    if any(isinstance(operand.type, ConvTileType) for operand in op.operands):
        yield from op.unsupported("on a convolution tile").diagnostics
