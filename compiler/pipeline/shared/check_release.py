"""The rules of one release of ptoas that a single statement cannot show to be broken."""

from collections.abc import Iterator

from compiler.chip import Arch
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.views import Relocates
from compiler.dialect.ir import Op, Value, functions
from compiler.dialect.routines import ScratchUse
from compiler.dialect.tile.storage.pointers import SUPERSEDED
from compiler.pipeline.backends import backend_of
from compiler.pipeline.manager import Compilation
from compiler.versions import Version

_SCRATCH_ASKED_FOR = Version(0, 58)
_SCALES_BOUND_ONCE = Version(0, 70)


def run(module: Op, compilation: Compilation) -> None:
    if not (version := compilation.options.version):
        return
    for function in functions(module):
        is_cpp = backend_of(next(function.ancestors()), compilation) == "emitc"
        if is_cpp and SUPERSEDED.includes(version):
            compilation.report(*_accesses_only_for_vpto(function, version))
        if version >= _SCRATCH_ASKED_FOR and compilation.options.level == "level3":
            compilation.report(*_missing_scratch(function, compilation.arch))
        if version >= _SCALES_BOUND_ONCE:
            compilation.report(*_repeated_scale_bindings(function))


def _accesses_only_for_vpto(function: Op, version: Version) -> Iterator[Diagnostic]:
    for op in function.nested():
        is_newer = op.is_scalar_access and op.spec.lifetime != SUPERSEDED
        if is_newer and (older := op.counterpart()):
            message = (
                f"ptoas {version} has `{op.name}` only in the VPTO back end: it came to the C++ "
                f"one in {SUPERSEDED.removed}; use `{older.name}`"
            )
            yield op.finding("wrong-version", message)


def _missing_scratch(function: Op, arch: Arch) -> Iterator[Diagnostic]:
    """Reports the ops with no `tmp` that the library can run, but that the release refuses."""
    for op in function.nested():
        scratch = None if op.has("tmp") else op.scratch(arch)
        if scratch and scratch.use is ScratchUse.OPTIONAL and scratch.is_asked_for:
            message = (
                f"since ptoas {_SCRATCH_ASKED_FOR}, this `{op.name}` needs a `tmp` at level3; "
                f"add one such as a {scratch.tile(op)}"
            )
            yield op.finding("wrong-version", message)


def _repeated_scale_bindings(function: Op) -> Iterator[Diagnostic]:
    bindings: dict[Value, Op] = {}  # by the tile of scales
    products: dict[Value, Op] = {}  # the first to use it since
    for op in function.nested():
        if relocates := op.spec.fact(Relocates):
            scales = op[relocates.operand]
            if (product := products.pop(scales, None)) and bindings[scales]["src"] is op["src"]:
                message = (
                    f"since ptoas {_SCALES_BOUND_ONCE}, scales that a product has used cannot be "
                    "bound to the same operand again; the first binding still holds"
                )
                first, use = (bindings[scales], "bound here"), (product, "used here")
                yield op.finding("wrong-version", message, first, use)
            bindings[scales] = op
        for scales in (*op.all("a_scale"), *op.all("b_scale")):
            if scales in bindings:
                products.setdefault(scales, op)
