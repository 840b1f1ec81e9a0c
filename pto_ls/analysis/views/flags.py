"""The flags and barriers that the compiler inserted, and what each is there for."""

from collections.abc import Iterator

from compiler.analysis.cores import section_core
from compiler.analysis.footprints import Access
from compiler.chip import Pipe
from compiler.diagnostics import Span
from compiler.dialect.interfaces.signals import PipeFlag
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import TAIL_BARRIER, TAIL_HINT
from compiler.pipeline.sync.reasons import Inserted, Ordering
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.text.markdown import code
from pto_ls.analysis.views.insights import AccessOrder, InsertedFlag, Insight, OrderedAccess


def is_flag_or_barrier(op: Op) -> bool:
    """Whether the op has one of the forms that the compiler inserts, with all in attributes."""
    is_flag = isinstance(op.spec.sync, PipeFlag) and op.has("src_pipe") and not op.operands
    return is_flag or op.name == "pto.barrier"


def inserted_flags(function: Op) -> Iterator[Insight[InsertedFlag]]:
    """The flags and barriers that were inserted into a function, in the order in which they run."""
    for op in filter(is_flag_or_barrier, function.nested()):
        if isinstance(origin := op.origin, Inserted):
            flag = InsertedFlag(_label(op), statement_of(op), origin.is_after, _section(op), None)
            if isinstance(origin, Ordering):
                accesses = origin.earlier, origin.later
                earlier = _touch(origin.earlier, origin.earlier.last_pipe)
                later = _touch(origin.later, origin.later.pipe)
                order = AccessOrder(origin.hazard.value, earlier, later, origin.is_carried)
                spans = tuple(access.op.origin.span for access in accesses)
                yield Insight(origin.span, flag._replace(order=order), spans)
            else:
                yield Insight(origin.span, flag)


def _label(op: Op) -> str:
    if isinstance(flag := op.spec.sync, PipeFlag):
        verb = "set" if flag.is_first else "wait"
        text = f"{verb} {op.attr('src_pipe')}→{op.attr('dst_pipe')} {op.attr('event_id')}"
    else:
        text = f"barrier {op.attr('pipe')}"
    return text.replace("PIPE_", "").replace("EVENT_ID", "#")


def statement_of(op: Op) -> str:
    if isinstance(op.spec.sync, PipeFlag):
        return (
            f"{op.name}[<{op.attr('src_pipe')}>, <{op.attr('dst_pipe')}>, <{op.attr('event_id')}>]"
        )
    # The mark matters only in a function that asks for a lighter ending.
    is_marked = op.has(TAIL_BARRIER) and op.inherited(TAIL_HINT)
    barrier = f"{op.name} <{op.attr('pipe')}>"
    return f"{barrier} {{{TAIL_BARRIER}}}" if is_marked else barrier


def _section(op: Op) -> str | None:
    holder = next(op.ancestors())
    return holder.name if section_core(holder) else None


def _touch(access: Access, pipe: Pipe) -> OrderedAccess:
    name = access.value.name_hint if access.value else None
    return OrderedAccess(access.op.name, pipe.value, access.writes, access.role, name)


def explanation(insight: Insight[InsertedFlag], lines: Lines) -> str:
    """One paragraph of Markdown, which also reads well as it is."""
    order = insight.fact.order
    if order is None:
        return "Lets every pipe finish all its work."
    earlier, later = (
        _in_words(touch, span, lines)
        for touch, span in zip((order.earlier, order.later), insight.related, strict=True)
    )
    when = ", in an earlier trip of the loop" if order.is_carried else ""
    return f"{order.hazard.capitalize()}: {later} only after {earlier}{when}."


def _in_words(touch: OrderedAccess, span: Span, lines: Lines) -> str:
    what = code(f"%{touch.name}") if touch.name else f"its {code(touch.role)}"
    where = f"line {lines.position(span.start)[0] + 1}, {touch.pipe.removeprefix('PIPE_')}"
    return f"{code(touch.op)} ({where}) {'writes' if touch.writes else 'reads'} {what}"
