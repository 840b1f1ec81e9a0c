"""An op writes over its own source, in a way that destroys elements before it has read them."""

from collections.abc import Iterator

from compiler.analysis.buffers import Buffer
from compiler.analysis.byte_regions import shared_bytes
from compiler.analysis.execution.traces import Step, Use
from compiler.chip import Arch, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.kinds import Effect
from compiler.dialect.types import element_of
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, spell_bytes, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step, written, target in context.tile_uses:
        if not written.effect.writes or target.space is not Space.VEC:
            continue
        for read in step.instance.uses:
            source = read.tile
            if read.effect is not Effect.READ or not source or source.root != target.root:
                continue
            mine, theirs = written.region, read.region
            shared = mine and theirs and shared_bytes(mine, theirs)
            if not mine or not theirs or not shared:
                continue
            reason = _harm(step, written, target, source, mine.start - theirs.start, context.arch)
            if not reason or (when := step.point.witness(read.value, written.value)) is None:
                continue
            message = (
                f"{name_of(read.value, 'a tile')} ({read.role}) and "
                f"{name_of(written.value, 'a tile')} ({written.role}) share {spell_bytes(shared)}"
                f"{when}, but `{step.op.name}` cannot work in place: {reason}"
            )
            notes = [(source.maker, f"{read.role} lies here")]
            notes += [(target.maker, f"{written.role} lies here")]
            yield warning(step.op, "overlapping-operands", message, *notes)


def _harm(
    step: Step, written: Use, target: Buffer[int], source: Buffer[int], lead: int, arch: Arch
) -> str | None:
    """`lead` is how many bytes after its first read the op's first write lies."""
    in_place = step.op.in_place(arch)
    if in_place.harm:
        return in_place.harm
    if written.effect.is_scratch:
        return "it fills its scratch before it has read all of its source"
    if lead > 0:
        return f"it writes {lead} bytes ahead of where it reads"
    sizes = [element_of(tile.tile).bytes for tile in (source, target)]
    if in_place.widens and sizes[0] < sizes[1] and not lead:
        return "its results are wider than the elements that they replace"
    spreads = in_place.broadcasts and source.tile.bytes < target.tile.bytes
    if spreads and (target.shape[0] or 0) > 1:
        return "it needs the broadcast values again for later rows"
    return None
