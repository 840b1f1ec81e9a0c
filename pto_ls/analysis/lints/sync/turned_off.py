"""A hand-written flag keeps automatic synchronisation away from a function that needs it."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.pipeline.sync.reasons import Inserted
from compiler.wording import counted
from pto_ls.analysis.lints.reporting import warning
from pto_ls.analysis.lints.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    flags = (op for op in subject.flags_and_locks if op.has("src_pipe"))
    own = next((op for op in flags if not isinstance(op.origin, Inserted)), None)
    if own and subject.options.sync == "insert" and (races := subject.ordering.races):
        message = (
            "this flag turns `--enable-insert-sync` off for the whole function, which leaves "
            f"{counted(len(races), 'race')}; remove all its flags, or write the missing ones"
        )
        notes = ((race.later.at.op, f"this needs {race.cure}") for race in races)
        yield warning(own, "sync-turned-off", message, *notes)
