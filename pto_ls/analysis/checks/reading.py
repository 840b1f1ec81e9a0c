"""Reads a text with the options that suit it, and remembers where each option came from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any, NamedTuple

from compiler.chip import ARCH_NAMES, Arch
from compiler.diagnostics import Span
from compiler.dialect.spec import OpSpec
from compiler.frontend.document import Document, stated_arch
from compiler.pipeline.options import Options
from pto_ls.configuration import Layer
from pto_ls.flags import UsageError, parse_flags

_OPTION_NAMES = [field.name for field in fields(Options)]
_RUN_LINE = re.compile(r"// RUN:(?:(?!// RUN:).)*?\bptoas\b((?:\\\r?\n\s*// RUN:|[^\n|])*)")
_OWN_FLAGS = re.compile(r"pto\.((set|wait)_flag(_dyn)?|(record|wait)_event|get_buf(_dyn)?|tassign)")
_PLACED = ("pto.alloc_tile", "pto.alloc_multi_tile", "pto.tassign")
# VPTO ops that the C++ back end takes too.
_EITHER_BACK_END = ("pto.dcci", "pto.dsb")


class Reading(NamedTuple):
    document: Document
    options: Options
    settings: Mapping[str, Any]
    origins: Mapping[str, str]  # of each setting that is not ptoas's default


def read(
    text: str, layers: Sequence[Layer], previous: Reading | None = None, *, infer: bool = True
) -> Reading:
    """`previous` is used up. Without `infer`, the options are exactly those of `compile`."""
    layers = [*layers, *_run_line(text)] if infer else layers
    stated = next((layer.settings["arch"] for layer in layers if "arch" in layer.settings), None)
    # Types depend on the arch, which may depend on the ops: begin with the last answer.
    guess = stated or (previous.options.arch if previous else None)
    document = Document(text, ARCH_NAMES.get(guess or ""), previous.document if previous else None)
    layers = [*layers, *_from_content(document)] if infer else layers
    settings = {key: value for layer in reversed(layers) for key, value in layer.settings.items()}
    origins = {key: layer.origin for layer in reversed(layers) for key in layer.settings}
    options = options_from(settings)
    if options.arch != guess:
        document = Document(text, options.chip, document)
    return Reading(document, options, settings, origins)


def effective_choices(reading: Reading) -> dict[str, tuple[str, str]]:
    """The arch, level, back end and sync mode in force, each with where it came from."""
    options = reading.options
    modules = (node for program in reading.document.programs for node in program.units[0].nodes)
    stated = {key: value for node in modules for key, value in node.statement.attributes.items()}
    defaults = {"arch": "a3", "level": options.level, "backend": "emitc", "sync": options.sync}
    choices = {name: (value, "the default") for name, value in defaults.items()}
    for name, attribute in (("arch", "pto.target_arch"), ("backend", "pto.backend")):
        if attribute in stated:
            choices[name] = str(stated[attribute].plain), attribute
    given = (name for name in defaults if reading.settings.get(name))
    return choices | {name: (reading.settings[name], reading.origins[name]) for name in given}


def options_from(settings: Mapping[str, Any]) -> Options:
    return Options(**{name: settings[name] for name in _OPTION_NAMES if name in settings})


def _run_line(text: str) -> Iterator[Layer]:
    if (found := _RUN_LINE.search(text)) and (settings := _run_settings(found[1])):
        yield Layer("the RUN line", settings)


@lru_cache(maxsize=64)
def _run_settings(command: str) -> dict[str, Any]:
    try:
        return parse_flags(re.sub(r"\\\s*// RUN:", " ", command).split()).settings
    except UsageError:  # a comment is being typed, or tests a bad flag on purpose
        return {}


def _from_content(document: Document) -> Iterator[Layer]:
    units = [unit for program in document.programs for unit in program.units]
    specs: set[OpSpec] = set().union(*(unit.ops_by_spec for unit in units))
    outer = (node for program in document.programs for node in program.units[0].nodes)
    if any("pto.backend" in node.statement.attributes for node in outer):
        yield Layer("pto.backend", {"backend": None})
    if any(spec.level in ("vpto", "vmi") and spec.name not in _EITHER_BACK_END for spec in specs):
        has_arch = stated_arch(document.text, Span(0, len(document.text)))
        is_a5 = not has_arch and not any(spec.name.startswith("pto.ub.") for spec in specs)
        yield Layer(
            "its VPTO or VMI ops", {"backend": "vpto"} | ({"arch": Arch.A5.value} if is_a5 else {})
        )
    placers = [spec for spec in specs if spec.name in _PLACED]
    allocations = (
        node for unit in units for spec in placers for node in unit.ops_by_spec.get(spec, ())
    )
    if any(node.statement.mentions("addr") for node in allocations):
        yield Layer("its tiles' addresses", {"level": "level3"})
    has_tile_ops = any(
        spec.level == "tile" and spec.pipe and spec.name[4] in "tm" for spec in specs
    )
    if has_tile_ops and not any(_OWN_FLAGS.fullmatch(spec.name) for spec in specs):
        yield Layer("the absence of flags", {"sync": "insert"})
