"""Runs cores, or the threads of one core, in turn: each goes on until it has to wait."""

from collections.abc import Iterable

from compiler.chip import MissingFactError
from compiler.diagnostics import CompileError
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core, Task, Wait


def interleave(tasks: Iterable[tuple[Core, Task]]) -> Task:
    """Ends when all tasks have, and waits when all of them do."""
    waiting = [(core, task, wait) for core, task in tasks if (wait := _resume(core, task))]
    while waiting:
        before, waiting = waiting, []
        is_stuck = True
        for core, task, wait in before:
            if not wait.is_over():
                waiting.append((core, task, wait))
                continue
            is_stuck = False
            if further := _resume(core, task):
                waiting.append((core, task, further))
        if is_stuck:
            yield _any_of([wait for _, _, wait in waiting])


def _any_of(waits: list[Wait]) -> Wait:
    first = waits[0]
    return first._replace(is_over=lambda: any(w.is_over() for w in waits), others=tuple(waits[1:]))


def _resume(core: Core, task: Task) -> Wait | None:
    try:
        return next(task, None)
    except Fault as fault:
        raise CompileError([core.finding(fault.code, fault.message)]) from None
    except MissingFactError as missing:
        message = missing.about(f"`{core.op.name}`")
        raise CompileError([core.finding("unsupported", message)]) from None
    except MemoryError:
        message = "this needs more memory than this computer can give"
        raise CompileError([core.finding("invalid-value", message)]) from None
    except RecursionError:
        raise CompileError(
            [core.finding("step-limit", "calls and regions nest too deep")]
        ) from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        message = f"the simulator failed on `{core.op.name}`: {error!r}; this is a fault in pto-ls"
        raise CompileError([core.finding("internal-error", message)]) from error


def run_to_end(tasks: Iterable[tuple[Core, Task]]) -> None:
    if stuck := next(interleave(tasks), None):
        others = {wait.core.op: wait for wait in reversed(stuck.others)}
        notes = [
            (op, f"this waits for {wait.reason}{wait.core.whereabouts()}")
            for op, wait in others.items()
            if op is not stuck.core.op
        ]
        message = f"this waits for ever for {stuck.reason}{stuck.core.whereabouts()}"
        raise stuck.core.op.error("sync-deadlock", message, *notes)
