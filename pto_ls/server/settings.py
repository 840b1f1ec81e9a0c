"""The editor's settings (section `pto`), for each workspace folder, and choices for one file."""

from collections.abc import Mapping
from functools import lru_cache
from typing import cast
from urllib.parse import unquote

from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import CHOICES, PTOAS_VERSION, Settings, check_version
from pto_ls.server.open_file import path_of

SECTION = "pto"


def _chosen(values: Mapping[str, object]) -> Settings:
    """Anything else, such as "auto", leaves the choice to the next layer."""
    chosen = {key: values[key] for key, choices in CHOICES.items() if values.get(key) in choices}
    return cast(Settings, chosen)


def _version(values: Mapping[str, object]) -> Settings:
    if (version := values.get("ptoasVersion") or "auto") == "auto":
        return {}
    check_version(f"the setting `{SECTION}.ptoasVersion`", version)
    return {PTOAS_VERSION: str(version)}


@lru_cache(maxsize=256)
def _prefix(uri: str) -> str:
    """One spelling for all that clients have: with `%` escapes or without, with `C:` or `c%3A`."""
    path = path_of(uri)
    return uri and (path.as_posix() if path else unquote(uri)).rstrip("/") + "/"


class EditorSettings:
    def __init__(self) -> None:
        self.by_folder: dict[str, Mapping[str, object]] = {"": {}}  # "" is for every other file
        self.by_file: dict[str, dict[str, object]] = {}
        self.forget_configurations()

    def forget_configurations(self) -> None:
        self.configurations = Configurations(is_tolerant=True)

    def take(self, values: object, folder: str = "") -> None:
        if isinstance(values, Mapping):
            self.by_folder[_prefix(folder)] = values

    def of(self, uri: str) -> Mapping[str, object]:
        return self.by_folder[max(filter(_prefix(uri).startswith, self.by_folder), key=len)]

    def editor_layers(self, uri: str) -> list[Layer]:
        return [
            Layer("your choice for this file", _chosen(self.by_file.get(uri, {}))),
            Layer("the editor's settings", _chosen(self.of(uri))),
        ]

    def version_layer(self, uri: str) -> Layer:
        """Raises `UsageError` for a version that is none."""
        return Layer("the editor's settings", _version(self.of(uri)))

    def shows_hints(self, uri: str, kind: str) -> bool:
        hints = self.of(uri).get("inlayHints")
        return not isinstance(hints, Mapping) or hints.get(kind) is not False

    def profiles(self, uri: str) -> bool:
        return self.of(uri).get("profile") is not False
