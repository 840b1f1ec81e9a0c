"""The releases of ptoas, and the span of them in which a part of the language exists.

There is one language. With no version given, whatever any release accepts is accepted; with one,
only what that release does.
"""

import re
from typing import NamedTuple


class Version(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


OLDEST, NEWEST = Version(0, 57), Version(0, 77)  # a later release gets the rules of the newest


def parse_version(text: str) -> Version:
    """Read `0.64`, `v0.64` or `0.64.1`. Raises `ValueError` for anything else, or an older one."""
    found = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})(?:\.\d+)?", text, re.ASCII)
    version = found and Version(int(found[1]), int(found[2]))
    if not version or version < OLDEST:
        raise ValueError(f"a version from {OLDEST} on, such as {NEWEST}")
    return version


class Lifetime(NamedTuple):
    added: Version | None = None  # the first release that has it
    removed: Version | None = None  # the first release that no longer has it

    def includes(self, version: Version | None) -> bool:
        if version is None:
            return True
        return (self.added or OLDEST) <= version and not (self.removed and version >= self.removed)

    def lacking_in(self, version: Version, what: str) -> str:
        """The message for a `version` that is outside it."""
        is_too_old = self.added and version < self.added
        change = f"added in {self.added}" if is_too_old else f"removed in {self.removed}"
        return f"ptoas {version} does not have {what}: it was {change}"

    def __str__(self) -> str:
        changes = (("added", self.added), ("removed", self.removed))
        return ", ".join(f"{change} in {version}" for change, version in changes if version)


ALWAYS = Lifetime()


def added_in(version: str) -> Lifetime:
    return Lifetime(added=parse_version(version))


def removed_in(version: str) -> Lifetime:
    return Lifetime(removed=parse_version(version))
