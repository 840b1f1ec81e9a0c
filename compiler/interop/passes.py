"""Runs an xDSL `ModulePass` on our IR.

The pass gets the module that `xdsl-opt` would give it, with xDSL's own `builtin`, `arith`, `scf`
and `func` ops. What it leaves is read back by the front end, and so is verified like any file.
"""

from collections.abc import Iterator, Mapping
from io import StringIO
from traceback import extract_tb
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.parser import Parser
from xdsl.passes import ModulePass
from xdsl.printer import Printer
from xdsl.universe import Universe
from xdsl.utils.exceptions import ParseError

from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op, Origin, Value, named
from compiler.frontend.document import Document
from compiler.frontend.translation import build_module
from compiler.interop.universe import UNIVERSE
from compiler.pipeline.driver import settle_tile_units
from compiler.pipeline.manager import Compilation
from compiler.syntax.printer import print_op


def new_context() -> Context:
    """A context that knows `pto` and every dialect that is installed."""
    context = Context(allow_unregistered=True)
    for name, load in (Universe.get_multiverse().all_dialects | UNIVERSE.all_dialects).items():
        context.register_dialect(name, load)
    return context


def run_module_pass(module_pass: ModulePass, module: Op, compilation: Compilation) -> None:
    context = new_context()
    copy = _export(module, context)
    pairs = list(zip(copy.walk(), (module, *module.nested()), strict=True))
    origins = {theirs: ours.origin for theirs, ours in pairs}
    # xDSL drops the `_1` of `%x_1`, so the names are put back on the values that stay.
    names = dict(zip(_values(copy), (value.name_hint for value in _values(module)), strict=True))
    for value, name in names.items():
        value.name_hint = name
    try:
        module_pass.apply(context, copy)
        text = _generic_form(copy)
    except Exception as error:
        frame = extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"
        raise module.error("pass-failed", f"`{module_pass.name}` raised {cause}") from error
    inherited = list(_origins_in_order(copy, origins))
    document = Document(text, compilation.arch)
    if document.obstacles:
        raise CompileError([_refusal(module_pass.name, document, inherited)])
    result = build_module(document.programs[0])
    heads = (node.head_span for node in document.programs[0].top.walk())
    origin_by_head = dict(zip(heads, inherited, strict=True))
    for op in result.nested():
        op.origin = origin_by_head[op.origin.span]
    for ours, theirs in zip(_values(result), _values(copy), strict=True):
        named(cast(Value, ours), names.get(theirs, theirs.name_hint))
    module.detach_region(0)
    module.add_region(result.detach_region(0))
    module.attributes = result.attributes
    settle_tile_units(module, compilation)


def _export(module: Op, context: Context) -> ModuleOp:
    try:
        return Parser(context, print_op(module, generic=True)).parse_module()
    except ParseError as error:
        message = f"xDSL cannot read `{error.span.text}` in this module: {error.msg}"
        raise module.error("unsupported", message) from None


def _generic_form(module: ModuleOp) -> str:
    text = StringIO()
    Printer(text, print_generic_format=True).print_op(module)
    return text.getvalue()


def _values(root: Operation) -> Iterator[SSAValue]:
    for op in root.walk():
        yield from op.results
        for region in op.regions:
            for block in region.blocks:
                yield from block.args


def _origins_in_order(module: ModuleOp, known: Mapping[Operation, Origin]) -> Iterator[Origin]:
    """The origin of each op. A new op takes that of the op before it."""
    origin = known[module]
    for op in module.walk():
        yield (origin := known.get(op, origin))


def _refusal(name: str, document: Document, origins: list[Origin]) -> Diagnostic:
    """The first error in what a pass left, on the user's statement that its op came from."""
    found = errors(document.obstacles)[0]
    nodes = (node for program in document.programs for node in program.top.walk())
    started = sum(node.span.start <= found.span.start for node in nodes)
    message = f"`{name}` left invalid IR: {found.message} [{found.code}]"
    return Diagnostic("pass-failed", message, origins[max(started - 1, 0)].span)
