"""Reads a text with the options that suit each of its programs, and remembers their origins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import zip_longest
from typing import Any, NamedTuple

from compiler.chip import Arch
from compiler.frontend.document import Document, Program
from compiler.pipeline.options import Options
from compiler.targets import DEFAULT_ARCH
from compiler.versions import parse_version
from pto_ls.analysis.checks.inference import from_content, from_run_line, module_attributes
from pto_ls.configuration import Layer, settings_of
from pto_ls.flags import PTOAS_VERSION, Settings

_OPTION_NAMES = [field.name for field in fields(Options)]


class ProgramSettings(NamedTuple):
    """The settings in force for one program."""

    settings: Settings
    origins: Mapping[str, str]  # of each setting that is not ptoas's default


class Reading(NamedTuple):
    document: Document
    options: Sequence[Options]  # of each program
    settings: Settings  # of the whole file, without what a program's content asks for
    choices: Sequence[ProgramSettings]  # of each program


def read(
    text: str, layers: Sequence[Layer], previous: Reading | None = None, *, infer: bool = True
) -> Reading:
    """`previous` is used up. Without `infer`, the options are exactly those of `compile`."""
    layers = [*layers, *from_run_line(text)] if infer else layers
    settings = _choice(layers).settings
    given = options_from(settings)
    # Types depend on the arch, which may depend on the ops: begin with the last answer.
    guess = chips_of(previous.options) if previous else []
    earlier = previous.document if previous else None
    document = Document(text, given.chip or guess, earlier, given.version)
    inferred = (from_content(text, program) if infer else () for program in document.programs)
    choices = [_choice([*layers, *own]) for own in inferred]
    options = [options_from(choice.settings) for choice in choices]
    chips = chips_of(options)
    if not given.chip and any(chip != guessed for chip, guessed in zip_longest(chips, guess)):
        document = Document(text, chips, document, given.version)
    return Reading(document, options, settings, choices)


def _choice(layers: Sequence[Layer]) -> ProgramSettings:
    origins = {key: layer.origin for layer in reversed(layers) for key in layer.settings}
    return ProgramSettings(settings_of(layers), origins)


def inferred_settings(text: str, program: Program) -> Settings:
    """The settings that a program's content asks for."""
    return _choice(list(from_content(text, program))).settings


def with_options(
    document: Document, options: Options | Sequence[Options]
) -> Iterator[tuple[Program, Options]]:
    """Each program with its options, which are given for all programs or for each in turn."""
    each = [options] * len(document.programs) if isinstance(options, Options) else options
    return zip(document.programs, each, strict=True)


def chips_of(options: Sequence[Options]) -> list[Arch | None]:
    return [each.chip for each in options]


def effective_choices(reading: Reading, index: int = 0) -> dict[str, tuple[str, str]]:
    """The arch, level, back end and sync mode of a program, each with where it came from."""
    programs = reading.document.programs  # a refused text has none
    settings, origins = reading.choices[index] if programs else ProgramSettings({}, {})
    stated = module_attributes(programs[index]) if programs else {}
    defaults = {
        "arch": DEFAULT_ARCH.name,
        "level": Options.level,
        "backend": "emitc",
        "sync": Options.sync,
    }
    choices = {name: (value, "the default") for name, value in defaults.items()}
    for name, attribute in (("arch", "pto.target_arch"), ("backend", "pto.backend")):
        if attribute in stated:
            choices[name] = str(stated[attribute].plain), attribute
    given = (name for name in defaults if settings.get(name))
    return choices | {name: (str(settings.get(name)), origins[name]) for name in given}


def options_from(settings: Settings) -> Options:
    named = ((key.replace("-", "_"), value) for key, value in settings.items())
    given: dict[str, Any] = {name: value for name, value in named if name in _OPTION_NAMES}
    version = settings.get(PTOAS_VERSION)
    return Options(**given, version=parse_version(version) if version else None)
