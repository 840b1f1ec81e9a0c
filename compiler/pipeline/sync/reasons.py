"""Why a flag or barrier was inserted, kept as its origin for the editor to show."""

from dataclasses import dataclass
from enum import StrEnum

from compiler.analysis.footprints import Access
from compiler.dialect.ir import Origin


class Hazard(StrEnum):
    READ_AFTER_WRITE = "read after write"
    WRITE_AFTER_READ = "write after read"
    WRITE_AFTER_WRITE = "write after write"
    READ_AFTER_READ = "read after read"  # of the accumulator, by two pipes

    @classmethod
    def between(cls, earlier: Access, later: Access) -> "Hazard":
        first, second = ("write" if access.writes else "read" for access in (earlier, later))
        return cls(f"{second} after {first}")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inserted(Origin):
    """The origin of an inserted op. `span` is the user's statement that it stands next to."""

    is_after: bool  # it stands after that statement, not before it


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ordering(Inserted):
    """The op keeps `later` from starting before `earlier` has finished."""

    earlier: Access
    later: Access
    is_carried: bool  # `earlier` belongs to an earlier iteration of a loop

    @property
    def hazard(self) -> Hazard:
        return Hazard.between(self.earlier, self.later)
