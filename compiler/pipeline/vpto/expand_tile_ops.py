"""Replaces each tile op with its template, specialised to the op's exact types.

The instructions are written in place, so no type is widened to fit a shared helper and no cast
is needed. They reach tiles and views through queries, which `fold_buffers` answers.
"""

from compiler.analysis.allocations import Allocations
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.propagation import remembering
from compiler.chip import Arch, Flag, Pipe
from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op
from compiler.dialect.tile.communication import CONTEXT, SESSION
from compiler.dialect.types import Scalar
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto import wrappers
from compiler.pipeline.vpto.fold_buffers import FOLDED, is_buffer
from compiler.pipeline.vpto.validate import lacks_registers
from compiler.targets import VPTO_ARCH
from compiler.templates.builder.emitter import Emitter
from compiler.templates.selection import candidates, template_for, why_no_template


def _passes_buffers(function: Op) -> bool:
    signature = function.attr("function_type")
    return any(map(is_buffer, (*signature.inputs, *signature.outputs)))


def _is_tile_op(op: Op) -> bool:
    return (
        op.spec.level == "tile"
        and op.name not in FOLDED
        and any(map(is_buffer, types_of(op.operands)))
    )


def _keep_pipes_of_routine(op: Op, arch: Arch) -> None:
    """A template runs on the op's pipe, but the flags around it are for the library's routine.

    Joining the two lets one set of flags serve both back ends.
    """
    own, pipes = op.pipe(arch), op.pipes(arch)
    if not own or not pipes or op.routine(arch).only_waits:
        return
    first, last = pipes
    for builder, source, target in (
        (Builder.before(op), first, own),
        (Builder.after(op), own, last),
    ):
        if source is target:
            continue
        if Flag(source, target, 0) in op.routine(arch).flags:
            for half in ("pto.set_flag", "pto.wait_flag"):
                builder.op(half, src_pipe=source, dst_pipe=target, event_id="EVENT_ID0")
        else:
            builder.op("pto.barrier", pipe=Pipe.ALL)


@remembering()
def run(module: Op, compilation: Compilation) -> None:
    inline_calls(module, _passes_buffers)
    allocations, integers = Allocations(module), integers_of_ir()
    for op in filter(_is_tile_op, module.nested()):
        if any(map((SESSION | CONTEXT).accepts, types_of((*op.operands, *op.results)))):
            message = f"only the C++ back end compiles `{op.name}`; use `--pto-backend=emitc`"
            compilation.report(op.finding("wrong-backend", message))
        elif not compilation.arch.has_vector_registers:
            raise lacks_registers(op, compilation.arch)
        elif compilation.arch.isa != VPTO_ARCH.isa or not candidates(op.name):
            compilation.report(*op.unsupported("in the VPTO back end").diagnostics)
        elif any(r.first_use for r in op.results if not isinstance(r.type, Scalar)):
            compilation.report(*op.unsupported("with a result in the VPTO back end").diagnostics)
        elif chosen := template_for(op):
            for observer in compilation.observers:
                observer.selected(op, chosen)
            _keep_pipes_of_routine(op, compilation.arch)
            emitter = Emitter(op, allocations, integers)
            chosen.emit(emitter)
            for wrapper in emitter.unverifiable:
                wrappers.expand(wrapper, compilation.arch)
            op.remove()
        else:
            compilation.report(op.finding("no-template", why_no_template(op)))
