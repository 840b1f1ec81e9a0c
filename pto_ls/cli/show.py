"""`pto-ls show`: the editor's views into the compiler. Options are chosen as for `--check`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from compiler.diagnostics import CompileError, apply_edits
from compiler.wording import one_of
from pto_ls import files
from pto_ls.analysis.checks.reading import Reading, read
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.views.compiled import (
    AFTER,
    OUTPUTS,
    compile_all,
    compiled_view,
    pass_names,
    require_whole,
)
from pto_ls.analysis.views.effects import EffectsRecorder
from pto_ls.analysis.views.flags import explanation
from pto_ls.analysis.views.insights import InsertedFlag, Insights, Totals, of_kind
from pto_ls.analysis.views.memory_map import functions_of, memory_map
from pto_ls.analysis.views.memory_picture import picture
from pto_ls.analysis.views.recorder import Recorder
from pto_ls.analysis.views.write_flags import flag_edits
from pto_ls.cli import arguments
from pto_ls.cli.formats.text import print_diagnostics
from pto_ls.configuration import Configurations, Layer
from pto_ls.flags import UsageError

_DESCRIPTION = """Show what the compiler makes of a file.

views:
  cpp, vpto, llvm  that output, under the source lines that it comes from
  after:PASS       the IR after a pass, in the same way
  passes           the passes that run for this file
  memory           the memory map of a function, as SVG
  totals           the memory, flags and barriers of each function
  flags            the inserted flags and barriers, and what each orders
  effects          the pipes, writes and event ids of each tile op in the library, as JSON
  synced           the source, with those written into it"""


class _NoViewError(Exception):
    """Says why."""


def _parser() -> ArgumentParser:
    parser = arguments.parser_with_flags("show", _DESCRIPTION)
    add = parser.add_argument
    add("view", metavar="VIEW")
    add("input", metavar="FILE", help="`-` is standard input")
    add("-o", dest="output", default="-", help="`-`, the default, is standard output")
    add("--function", metavar="NAME", help="whose memory map; needed if the file has several")
    add("--isolated", action="store_true", help="choose options as `compile` does")
    return parser


def main(words: list[str]) -> int:
    own, flags = arguments.parse(_parser(), words)
    files.protect_inputs([own.input], [own.output])
    layers = [Layer("the command line", flags.settings)]
    layers += [] if own.isolated else Configurations().layers_for(Path(own.input))
    text = ""
    try:
        text = files.read(own.input).text
        shown = _view(own, read(text, layers, infer=not own.isolated))
    except CompileError as error:
        print_diagnostics(own.input, text, error.diagnostics)
        return 1
    except _NoViewError as error:
        print(f"pto-ls: error: {error}", file=sys.stderr)
        return 1
    files.write_text(own.output, shown)
    return 0


def _view(own: Namespace, reading: Reading) -> str:
    match own.view:
        case "memory":
            return _memory(reading, own.function)
        case "synced":
            return _synced(reading)
        case "effects":
            return _effects(reading)
        case "passes":
            rows = iter(pass_names(reading))
        case "totals":
            rows = _totals(reading)
        case "flags":
            rows = _flags(reading)
        case output if output in OUTPUTS or output.startswith(AFTER):
            rows = _annotated(reading, output)
        case other:
            raise UsageError(f"there is no view `{other}`; `pto-ls show --help` lists them")
    return "".join(f"{row}\n" for row in rows)


def _annotated(reading: Reading, output: str) -> Iterator[str]:
    """Each statement stands as a comment above what it became."""
    view, lines = compiled_view(reading, output), Lines(reading.document.text)
    if view.text is None:
        raise _NoViewError(view.error)
    comment, last = ";" if view.language == "llvm" else "//", None
    for row, source in zip(view.text.split("\n"), view.sources, strict=False):
        code = row.lstrip()
        if source and source != last and not code.startswith("}"):
            last, indent = source, row.removesuffix(code)
            for number in range(source[0], source[1] + 1):
                # In C++, a backslash at its end would make the next line part of the comment.
                quoted = " ".join(lines.line(number).split()).rstrip("\\ ")
                yield f"{indent}{comment} {number + 1}: {quoted}"
        yield row


def _memory(reading: Reading, name: str | None) -> str:
    defined = list(functions_of(reading.document))
    if not defined:
        require_whole(reading.document)
        raise _NoViewError("the file defines no function")
    chosen = [node for node in defined if name in (None, node.symbol, f"@{node.symbol}")]
    if not chosen or (name is None and len(chosen) > 1):
        names = one_of(f"`{node.symbol}`" for node in defined)
        raise UsageError(f"`--function` must name the function to draw: {names}")
    plan = memory_map(reading, chosen[0])
    if isinstance(plan, str):
        raise _NoViewError(plan)
    return picture(plan)


def _synced(reading: Reading) -> str:
    edits = flag_edits(reading)
    if isinstance(edits, str):
        raise _NoViewError(edits)
    return apply_edits(reading.document.text, edits)


# An op that the library gets wrong still has effects.
_LIBRARY_FAULTS = {"library-element", "library-layout", "library-form"}


def _effects(reading: Reading) -> str:
    recorder, lines = EffectsRecorder(), Lines(reading.document.text)
    compile_all(reading.document, reading.options, [recorder], despite=_LIBRARY_FAULTS)
    rows = [
        {
            "line": lines.position(found.span.start)[0] + 1,
            "op": found.op,
            "first_pipe": found.first_pipe,
            "last_pipe": found.last_pipe,
            "reads": found.reads,
            "writes": found.writes,
            "hidden": [[part.start, part.stop] for part in found.hidden],
            "event_ids": found.flags,
        }
        for found in recorder.effects
    ]
    return "[" + ",".join(f"\n  {json.dumps(row)}" for row in rows) + "\n]\n"


def _insights(reading: Reading) -> Insights:
    recorder = Recorder()
    compile_all(reading.document, reading.options, [recorder])
    return recorder.insights


def _totals(reading: Reading) -> Iterator[str]:
    for span, totals, _ in of_kind(_insights(reading), Totals):
        if function := node_at(reading.document, span.start):
            yield f"@{function.symbol}: {totals.summary}"


def _flags(reading: Reading) -> Iterator[str]:
    lines = Lines(reading.document.text)
    for found in of_kind(_insights(reading), InsertedFlag):
        if node := node_at(reading.document, found.span.start):
            side, offset = (
                ("after", node.span.end) if found.fact.is_after else ("before", node.span.start)
            )
            place = f"{side} line {lines.position(offset)[0] + 1}"
            yield f"{place:17} {found.fact.label:18} {explanation(found, lines)}"
