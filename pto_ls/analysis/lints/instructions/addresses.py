"""An instruction goes through a pointer that is misaligned, or that leaves its on-chip memory."""

from collections.abc import Iterator

from xdsl.ir import SSAValue

from compiler.analysis.buffers import Buffer, tile_bytes
from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.traces import Step, Use, spelled
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.reaches import Bursts, Computed, Element
from compiler.dialect.ir import owner
from compiler.dialect.types import TileType
from compiler.wording import in_bytes
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, spell_bytes, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.accesses:
        for use in step.instance.uses:
            pointer = use.buffer
            if not pointer or use.tile or pointer.space not in context.arch.memories:
                continue
            if context.is_called and pointer.root in context.function.body.args:
                continue  # it is judged with the address that each caller passes
            for code, found, wanted in _faults(step, use, pointer, context):
                if (when := step.point.witness(*step.op.operands)) is not None:
                    made = owner(use.value), f"{name_of(use.value, 'the pointer')} is made here"
                    yield warning(step.op, code, f"{found}{when}, but {wanted}", made)


def _bursts(step: Step, use: Use, pointer: Buffer[int]) -> tuple[Bursts | None, int]:
    """With the alignment that they need. A load counts whole here, as the chip fetches it."""
    match step.op.reaches().get(use.role):
        case Computed(bursts, alignment):
            return bursts(step.op, step.instance.number), alignment
        case Element(offset) if (index := step.instance.number(offset)) is not None:
            return Bursts(
                index * pointer.element_bytes, pointer.element_bytes
            ), pointer.element_bytes
    return None, 1


def _faults(
    step: Step, use: Use, pointer: Buffer[int], context: LintContext
) -> Iterator[tuple[str, str, str]]:
    """Each is a code, what was found, and what is wrong with that."""
    bursts, alignment = _bursts(step, use, pointer)
    if not bursts or pointer.start is None:
        return
    root, start = pointer.root, pointer.start + bursts.offset
    memory = spelled(root) if isinstance(root, SSAValue) else pointer.space.hardware_name.upper()
    verb = "writes" if use.effect.writes else "reads"
    if excess := start % alignment:
        wanted = f"`{step.op.name}` needs a multiple of {alignment}"
        nearest = f"{start - excess} or {start - excess + alignment}"
        found = f"this {verb} from byte {start} of {memory} on"
        yield "misaligned-access", found, f"{wanted}, such as {nearest}"
    if not use.region:
        return
    if root is None:
        described = context.arch.memories[pointer.space]
        room = described.size + described.reserved
        touched = ByteRegion.strided(pointer.space, root, start, bursts.run, bursts.repeats)
    elif isinstance(root, SSAValue) and isinstance(root.type, TileType):
        room, touched = (
            context.arch.memories[pointer.space].aligned(tile_bytes(root.type)),
            use.region,
        )
    else:
        return
    if touched.start < 0 or touched.end > room:
        found = f"this {verb} {spell_bytes(range(touched.start, touched.end))} of {memory}"
        yield "out-of-bounds", found, f"that has {in_bytes(room)}"
