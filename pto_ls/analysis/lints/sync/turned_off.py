"""A hand-written flag keeps the automatic synchronisation of ptoas away from a function.

pto-ls adds what is missing, so this matters only to a team that names the ptoas it builds with.
"""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.wording import counted
from pto_ls.analysis.lints.reporting import warning
from pto_ls.analysis.lints.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    if not subject.options.version or subject.options.sync != "insert":
        return
    own = next((op for op in subject.flags_and_locks if op.has("src_pipe")), None)
    if own and (races := subject.ordering.races):
        message = (
            f"in ptoas {subject.options.version} this flag turns `--enable-insert-sync` off for "
            f"the whole function, which leaves {counted(len(races), 'race')}; remove all its "
            "flags, write the missing ones, or compile with pto-ls"
        )
        notes = ((race.later.at.op, f"this needs {race.cure}") for race in races)
        yield warning(own, "sync-turned-off", message, *notes)
