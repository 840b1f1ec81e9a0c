"""Finds the kernels in folders, as `.gitignore` and the configuration allow."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pto_ls.configuration import Configurations, is_pattern
from pto_ls.files import STANDARD_STREAM, cannot_read, read_bytes
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Each `.gitignore` with its folder, the nearest first.
_Ignores = Sequence[tuple[Path, "GitIgnoreSpec"]]


def expand(
    paths: Sequence[str], configurations: Configurations | None, *, force_exclude: bool = False
) -> list[str]:
    """Each file once. A named one is taken though ignored, or excluded without `force_exclude`."""
    found: dict[str, str] = {}
    for path in paths or ["."]:
        try:
            is_folder = path != STANDARD_STREAM and stat.S_ISDIR(os.stat(path).st_mode)
        except OSError as error:
            raise cannot_read(path, error) from None
        may_be_excluded = force_exclude and not is_folder and path != STANDARD_STREAM
        if may_be_excluded and configurations and configurations.excludes(Path(path)):
            continue
        for file in map(str, kernels_in(Path(path), configurations)) if is_folder else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def repository_of(place: Path) -> Path | None:
    """The root of the git work tree that holds an absolute path."""
    return next((above for above in (place, *place.parents) if (above / ".git").exists()), None)


def kernels_in(
    folder: Path, configurations: Configurations | None, failures: list[str] | None = None
) -> Iterator[Path]:
    """The `.pto` files below a folder, sorted, but for those in hidden folders.

    A folder that cannot be read raises `UsageError`, unless there are `failures` to add it to.
    """
    place = folder.resolve()
    top = repository_of(place) or place
    inherited = [
        rules for above in place.parents if above.is_relative_to(top) for rules in _ignores(above)
    ]
    if _is_ignored(place, True, inherited):  # the user named it, and so wants it all the same
        inherited = []
    for file in _walk(folder, place, inherited, failures):
        if not (configurations and configurations.excludes(file)):
            yield file


def _walk(shown: Path, place: Path, outer: _Ignores, failures: list[str] | None) -> Iterator[Path]:
    try:
        ignores = [*_ignores(place), *outer]
        entries = _entries(shown, place)
    except UsageError as error:
        if failures is None:
            raise
        failures.append(str(error))
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        is_wanted = (
            entry.name[0] != "." if is_folder else entry.name.endswith(".pto") and entry.is_file()
        )
        if is_wanted and not _is_ignored(place / entry.name, is_folder, ignores):
            if is_folder:
                yield from _walk(shown / entry.name, place / entry.name, ignores, failures)
            else:
                yield shown / entry.name


def _entries(shown: Path, place: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(place), key=lambda entry: entry.name)
    except OSError as error:
        raise cannot_read(shown, error) from None


def _ignores(folder: Path) -> _Ignores:
    if not (rules := folder / ".gitignore").is_file():
        return []
    from pathspec import GitIgnoreSpec

    lines = read_bytes(str(rules)).decode("utf-8-sig", "surrogateescape").splitlines()
    # As in git, a pattern that makes no sense matches nothing.
    return [(folder, GitIgnoreSpec.from_lines(filter(is_pattern, lines)))]


def _is_ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    """The nearest `.gitignore` that speaks of the path decides."""
    answers = (
        rules.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        for folder, rules in ignores
    )
    return next((answer for answer in answers if answer is not None), False)
