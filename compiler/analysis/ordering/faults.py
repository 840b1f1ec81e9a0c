"""What can go wrong between pipes, and how it is put to the user."""

from enum import Enum
from typing import NamedTuple

from compiler.chip import Flag, Pipe
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op


class Lock(NamedTuple):
    pipe: Pipe
    buffer: int

    def __str__(self) -> str:
        return f"buffer id {self.buffer} on {self.pipe}"


class Occurrence(NamedTuple):
    """One execution of an op."""

    op: Op
    witness: object  # its text says which, as " (%i = 2)", or is empty


class Mistake(Enum):
    """The code, the message, and the note on the other end."""

    NEVER_SET = (
        "sync-deadlock",
        "this waits for ever, as nothing sets {} for it",
        "this sets the flag, but not for that wait",
    )
    SET_TWICE = (
        "sync-stray-set",
        "this sets {} again before anything waited for it, so one of the two signals can be lost",
        "it is already set here",
    )
    HELD_ACROSS = (
        "sync-stray-set",
        "the library sets and waits for {} in here while it is still set, so its wait ends early",
        "it is set here; choose another event id",
    )
    LEFT_SET = (
        "sync-stray-set",
        "nothing waits for {}, so it is still set when the next kernel starts",
        "this waits for the flag, but not after that set",
    )
    TAKEN_TWICE = (
        "sync-buffer-lock",
        "this takes {} again with no `pto.rls_buf` in between, which can hang",
        "it is already taken here",
    )
    NOT_TAKEN = (
        "sync-buffer-lock",
        "this releases {}, which no `pto.get_buf` holds",
        "this takes the id, but not for that release",
    )
    LEFT_TAKEN = (
        "sync-buffer-lock",
        "nothing releases {}, so the next `pto.get_buf` of that id waits for ever",
        "this releases the id, but not after it is taken there",
    )

    def __init__(self, code: str, message: str, note: str) -> None:
        self.code, self.message, self.note = code, message, note


class Misuse(NamedTuple):
    mistake: Mistake
    of: Flag | Lock
    at: Occurrence
    other: Op | None

    def finding(self, severity: Severity = Severity.WARNING) -> Diagnostic:
        message = f"{self.mistake.message.format(self.of)}{self.at.witness}"
        related = [(self.other, self.mistake.note)] if self.other else []
        return self.at.op.finding(self.mistake.code, message, *related, severity=severity)


class Touch(NamedTuple):
    at: Occurrence
    pipe: Pipe
    writes: bool
    only_waits: bool = False  # a queue guards what it fills, and its own pipe sees that at once
    publishes: bool = False  # it touches nothing, but tells others that the bytes are there


class Race(NamedTuple):
    earlier: Touch
    later: Touch
    place: str  # the first byte that both touch

    @property
    def cure(self) -> str:
        source, target = self.earlier.pipe, self.later.pipe
        return f"a barrier on {source}" if source is target else f"a flag from {source} to {target}"

    def finding(self, code: str = "sync-race", advice: str = "") -> Diagnostic:
        earlier, later = self.earlier, self.later
        verb = "announces" if later.publishes else "writes" if later.writes else "reads"
        message = (
            f"this {verb} {self.place} while "
            f"`{earlier.at.op.name}` may still be {'writing' if earlier.writes else 'reading'} it"
            f"{later.at.witness}; {advice or f'put {self.cure} between them'}"
        )
        note = earlier.at.op, f"this may still be running on {earlier.pipe}{earlier.at.witness}"
        return later.at.op.finding(code, message, note, severity=Severity.WARNING)
