"""`pto-ls.toml`, or `[tool.pto-ls]` in `pyproject.toml`: the nearest one above a file applies."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from compiler.diagnostics import Diagnostic, Span
from compiler.wording import closest, did_you_mean, one_of
from pto_ls.flags import CHOICES, OP_FUSION, PTOAS_VERSION, Settings, UsageError, check_version

FILE_NAMES = ("pto-ls.toml", "pyproject.toml")
_LISTS = ("select", "ignore")


class Layer(NamedTuple):
    """Settings from one place. Of several layers, the first that has a setting decides it."""

    origin: str
    settings: Settings


def settings_of(layers: Sequence[Layer]) -> Settings:
    """The settings that win."""
    winners = {key: value for layer in reversed(layers) for key, value in layer.settings.items()}
    return cast(Settings, winners)


class ConfigurationFault(NamedTuple):
    """Why a configuration file cannot be used, as a finding in its text."""

    path: Path
    text: str
    finding: Diagnostic

    def __str__(self) -> str:
        return f"{self.path}: {self.finding.message}"


class Override(Settings):
    paths: Sequence[str]


class Configuration(NamedTuple):
    path: Path
    settings: Settings
    overrides: Sequence[Override]

    def layer_for(self, file: Path) -> Layer:
        settings = self.settings.copy()
        for override in self.overrides:
            if self._matches(override["paths"], file):
                settings.update(cast(Settings, override))
        return Layer(self.path.name, settings)

    def excludes(self, file: Path) -> bool:
        return self._matches(self.settings.get("exclude", ()), file)

    def _matches(self, patterns: Sequence[str], file: Path) -> bool:
        if not patterns:
            return False
        from pathspec import GitIgnoreSpec

        relative = file.resolve().relative_to(self.path.parent)
        return GitIgnoreSpec.from_lines(patterns).match_file(relative)


class Configurations:
    """Reads each folder's configuration once. Make a new one when such a file changes."""

    def __init__(self, *, is_tolerant: bool = False) -> None:
        """A broken file raises `UsageError`, or if tolerated sets nothing and joins `faults`."""
        self.faults: list[ConfigurationFault] = []
        self._is_tolerant = is_tolerant
        self._nearest: dict[Path, Configuration | None] = {}

    def _for_file(self, file: Path) -> Configuration | None:
        return self._in_or_above(file.resolve().parent)

    def layers_for(self, file: Path) -> list[Layer]:
        found = self._for_file(file)
        return [found.layer_for(file)] if found else []

    def excludes(self, file: Path) -> bool:
        found = self._for_file(file)
        return found is not None and found.excludes(file)

    def _in_or_above(self, folder: Path) -> Configuration | None:
        if folder not in self._nearest:
            found = next(filter(None, (self._load(folder / name) for name in FILE_NAMES)), None)
            is_root = folder.parent == folder
            self._nearest[folder] = found or (None if is_root else self._in_or_above(folder.parent))
        return self._nearest[folder]

    def _load(self, path: Path) -> Configuration | None:
        found = _read(path)
        if not isinstance(found, ConfigurationFault):
            return found
        if not self._is_tolerant:
            raise UsageError(str(found))
        self.faults.append(found)
        return Configuration(path, {}, ())


def _read(path: Path) -> Configuration | ConfigurationFault | None:
    if not path.is_file():
        return None
    import tomllib

    text = ""
    try:
        text = path.read_text("utf-8-sig")
        if path.name == "pyproject.toml" and "pto-ls" not in text:
            return None  # somebody else's file; its errors are not ours to report
        table = tomllib.loads(text)
        if path.name == "pyproject.toml" and (table := table.get("tool", {}).get("pto-ls")) is None:
            return None
        if not isinstance(table, dict):
            raise UsageError("`tool.pto-ls` must be a table")
        overrides = table.pop("overrides", [])
        if not isinstance(overrides, list) or not all(
            isinstance(override, dict) and "paths" in override for override in overrides
        ):
            raise UsageError("write each override as `[[overrides]]`, with `paths`")
        check_settings(table, "exclude")
        for override in overrides:
            check_settings(override, "paths")
    except (OSError, ValueError, UsageError) as error:
        finding = Diagnostic("invalid-configuration", str(error), _blamed(text, str(error)))
        return ConfigurationFault(path, text, finding)
    return Configuration(path, cast(Settings, table), overrides)


def _blamed(text: str, message: str) -> Span:
    """The line that a message numbers, or else the first word of it that the settings hold.

    `tomllib` keeps no positions, and gives that of a syntax error only in its message.
    """
    if numbered := re.search(r"\(at line (\d+), column \d+\)$", message):
        lines = list(re.finditer(r"^.*", text, re.MULTILINE))
        return Span(*lines[int(numbered[1]) - 1].span())
    if message.endswith("(at end of document)"):
        return Span(text.rstrip().rfind("\n") + 1, len(text.rstrip()))
    start = max(text.find("[tool.pto-ls"), 0)
    values, names = (re.findall(f"{mark}([^{mark}]+){mark}", message) for mark in "'`")
    for word in (*values, *names):
        outside_comments = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(word)})(?![\w-])", re.M)
        if found := outside_comments.search(text, start):
            return Span(*found.span(1))
    return Span(start, start)


def check_settings(settings: Mapping[str, object], *other_lists: str) -> None:
    lists = (*_LISTS, *other_lists)
    for key, value in settings.items():
        if key in CHOICES:
            if value not in CHOICES[key]:
                raise UsageError(f"`{key}` is {one_of(CHOICES[key])}, not {value!r}")
        elif key == PTOAS_VERSION:
            check_version(f"`{key}`", value)
        elif key == OP_FUSION:
            if not isinstance(value, bool):
                raise UsageError(f"`{key}` is true or false, not {value!r}")
        elif key not in lists:
            known = [*CHOICES, PTOAS_VERSION, OP_FUSION, *lists, "overrides"]
            guess = did_you_mean(closest(key, known))
            raise UsageError(f"unknown setting `{key}`{guess}")
        elif not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise UsageError(f"`{key}` is a list of strings, not {value!r}")
        elif key in _LISTS:
            check_codes(value)
        elif wrong := [pattern for pattern in value if not is_pattern(pattern)]:
            raise UsageError(f"{wrong[0]!r} in `{key}` is no valid pattern")


def is_pattern(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def check_codes(prefixes: Sequence[str]) -> None:
    from pto_ls.explanations import codes

    for prefix in prefixes:
        if not any(selects(prefix, code) for code in codes()):
            raise UsageError(f"unknown code `{prefix}`{did_you_mean(closest(prefix, codes()))}")


def selects(prefix: str, code: str) -> bool:
    """`sync` selects `sync-race` and its like."""
    return code == prefix or code.startswith(prefix.rstrip("-*") + "-")
