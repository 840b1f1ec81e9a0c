"""Reads a text with the options that suit it, and remembers where each option came from."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from compiler.chip import ARCH_NAMES
from compiler.frontend.document import Document
from compiler.pipeline.options import Options
from compiler.versions import parse_version
from pto_ls.analysis.checks.inference import from_content, from_run_line, module_attributes
from pto_ls.configuration import Layer
from pto_ls.flags import PTOAS_VERSION

_OPTION_NAMES = [field.name for field in fields(Options)]


class Reading(NamedTuple):
    document: Document
    options: Options
    settings: Mapping[str, Any]
    origins: Mapping[str, str]  # of each setting that is not ptoas's default


def read(
    text: str, layers: Sequence[Layer], previous: Reading | None = None, *, infer: bool = True
) -> Reading:
    """`previous` is used up. Without `infer`, the options are exactly those of `compile`."""
    layers = [*layers, *from_run_line(text)] if infer else layers
    stated = next((layer.settings["arch"] for layer in layers if "arch" in layer.settings), None)
    # Types depend on the arch, which may depend on the ops: begin with the last answer.
    guess = stated or (previous.options.arch if previous else None)
    version = options_from(_merged(layers)).version
    earlier = previous.document if previous else None
    document = Document(text, ARCH_NAMES.get(guess or ""), earlier, version)
    layers = [*layers, *from_content(document)] if infer else layers
    settings = _merged(layers)
    origins = {key: layer.origin for layer in reversed(layers) for key in layer.settings}
    options = options_from(settings)
    if options.arch != guess:
        document = Document(text, options.chip, document, version)
    return Reading(document, options, settings, origins)


def _merged(layers: Sequence[Layer]) -> dict[str, Any]:
    return {key: value for layer in reversed(layers) for key, value in layer.settings.items()}


def effective_choices(reading: Reading) -> dict[str, tuple[str, str]]:
    """The arch, level, back end and sync mode in force, each with where it came from."""
    options = reading.options
    stated = module_attributes(reading.document)
    defaults = {"arch": "a3", "level": options.level, "backend": "emitc", "sync": options.sync}
    choices = {name: (value, "the default") for name, value in defaults.items()}
    for name, attribute in (("arch", "pto.target_arch"), ("backend", "pto.backend")):
        if attribute in stated:
            choices[name] = str(stated[attribute].plain), attribute
    given = (name for name in defaults if reading.settings.get(name))
    return choices | {name: (reading.settings[name], reading.origins[name]) for name in given}


def options_from(settings: Mapping[str, Any]) -> Options:
    given = {name: settings[name] for name in _OPTION_NAMES if name in settings}
    version = settings.get(PTOAS_VERSION)
    return Options(**given, version=parse_version(version) if version else None)
