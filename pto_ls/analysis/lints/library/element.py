"""Element types that the verifier lets an op have, but that the pto-isa library lacks for it."""

from collections.abc import Iterator

from compiler.chip import Arch, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, owner
from compiler.dialect.types import element_of
from compiler.wording import one_of
from pto_ls.analysis.lints.reporting import name_of, warning
from pto_ls.analysis.lints.subject import Subject

_CUBE_INPUTS = (Space.MAT, Space.LEFT, Space.RIGHT)
_CUBE_ELEMENTS = ["f16", "bf16", "f32", "i8"]  # besides the low-precision formats
_ATOMIC = ["f16", "bf16", "f32", "i8", "i16", "i32"]


def check(subject: Subject) -> Iterator[Diagnostic]:
    for op in subject.ops if subject.backend == "emitc" else ():
        if not (limit := _limit(op, subject.arch)):
            continue
        role, accepted = limit
        element = op.element(role).spelling
        if element.removeprefix("s") not in accepted:
            message = (
                f"the C++ will not compile: on {subject.arch.label} the library has this "
                f"`{op.name}` only for {one_of(accepted)}, but {name_of(op[role], role)} holds "
                f"{element}"
            )
            yield warning(op, "library-element", message, (owner(op[role]), "its type is set here"))


def _limit(op: Op, arch: Arch) -> tuple[str, list[str]] | None:
    """An operand, and what the library lets it hold."""
    if op.name == "pto.tstore" and op.attr("atomicType") == "atomic_add":
        return "dst", _ATOMIC
    if op.name != "pto.tmov":
        return None
    src, dst = op.tile("src"), op.tile("dst")
    if dst.space is Space.BIAS:
        return "dst", ["f32"] if element_of(src).is_float else ["i32"]
    if dst.space is Space.SCALING and dst.fractal != 32 and not element_of(dst).is_low_precision:
        return "dst", ["i64", "ui64"]
    if arch is Arch.A5 and src.space is not Space.ACC and dst.space in _CUBE_INPUTS:
        return None if element_of(src).is_low_precision else ("dst", _CUBE_ELEMENTS)
    return None
