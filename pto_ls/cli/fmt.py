"""`pto-ls fmt`: exit 0 when done, 1 if `--check` finds work or a file is refused, 2 for bad I/O."""

import sys
from argparse import ArgumentParser, Namespace

from compiler.diagnostics import CompileError, apply_edits
from compiler.frontend.document import Document
from compiler.frontend.other_languages import is_hugin_project
from compiler.wording import counted
from pto_ls import files
from pto_ls.analysis.formatting import can_format, formatting_edits
from pto_ls.cli import arguments
from pto_ls.cli.formats.diff import unified_diff
from pto_ls.cli.formats.text import inert, print_diagnostics, print_error
from pto_ls.configuration import Configurations
from pto_ls.discovery import expand
from pto_ls.flags import UsageError


def main(words: list[str]) -> int:
    parser = ArgumentParser("pto-ls fmt", description="Tidy the white space of .pto files.")
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="`-` is standard input; the default is `.`")
    add("--check", action="store_true", help="only name the files that would change")
    add("--diff", action="store_true", help="only show what would change")
    add("--force-exclude", action="store_true", help="apply `exclude` to named files too")
    own = arguments.parse_own(parser, words)
    paths = expand(own.paths, Configurations(), force_exclude=own.force_exclude)
    outcomes = []
    for path in paths:
        try:
            outcomes.append(_format(path, own))
        except UsageError as error:
            print_error(str(error))
    changed, is_dry = outcomes.count(True), own.check or own.diff
    verb = "Would format" if is_dry else "Formatted"
    print(f"{verb} {changed} of {counted(len(paths), 'file')}.", file=sys.stderr)
    if len(outcomes) < len(paths):
        return 2
    return int(None in outcomes or (is_dry and changed > 0))


def _format(path: str, own: Namespace) -> bool | None:
    """Whether it changes; None if it is refused."""
    try:
        source = files.read(path)
    except CompileError as error:
        print_diagnostics(path, "", error.diagnostics)
        return None
    if source.is_bytecode:
        print_error(files.cannot_rewrite(path))
        return None
    text = source.text
    if not is_hugin_project(text):
        document = Document(text)
        if not can_format(document):
            print_diagnostics(path, text, document.diagnostics)
            return None
        text = apply_edits(text, formatting_edits(document))
    if own.diff:
        mark = "\ufeff" * source.has_bom
        files.write_text(files.STANDARD_STREAM, unified_diff(path, mark + source.text, mark + text))
    elif own.check and text != source.text:
        print(inert(path))
    elif not own.check and (text != source.text or path == files.STANDARD_STREAM):
        files.write(path, source._replace(text=text).encoded(), based_on=source.encoded())
    return text != source.text
