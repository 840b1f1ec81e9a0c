"""A hand-written flag keeps the automatic synchronisation of ptoas away from a function.

pto-ls adds what is missing, so this matters only to a team that names the ptoas it builds with.
"""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.wording import counted
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import warning


def check(context: LintContext) -> Iterator[Diagnostic]:
    if not context.options.version or context.options.sync != "insert":
        return
    own = next((op for op in context.flags_and_locks if op.has("src_pipe")), None)
    if own and (races := context.races):
        message = (
            f"in ptoas {context.options.version} this flag turns `--enable-insert-sync` off for "
            f"the whole function, which leaves {counted(len(races), 'race')}; remove all its "
            "flags, write the missing ones, or compile with pto-ls"
        )
        notes = ((race.later.at.op, f"this needs {race.cure}") for race in races)
        yield warning(own, "sync-turned-off", message, *notes)
