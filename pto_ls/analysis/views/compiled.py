"""The compiler's output, or the IR after a pass, with the source lines behind each of its lines."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from compiler.diagnostics import CompileError, Span, errors
from compiler.dialect.ir import NOWHERE, Op
from compiler.frontend.document import Document
from compiler.pipeline import shared, vpto
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.options import Options
from compiler.syntax.printer import print_with_origins
from compiler.wording import closest, did_you_mean
from pto_ls.analysis.checks.reading import Reading, effective_choices, with_options
from pto_ls.analysis.text.lines import Lines

AFTER = "after:"
# Each output's language, and the options that lead to it.
OUTPUTS: dict[str, tuple[str, dict[str, Any]]] = {
    "cpp": ("cpp", {"backend": "emitc", "output": "default"}),
    "vpto": ("pto", {"backend": "vpto", "output": "vpto", "keep_names": True}),
    "llvm": ("llvm", {"backend": "vpto", "output": "llvm"}),
}
_SEPARATOR = "// -----\n"


class CompiledView(NamedTuple):
    text: str | None
    language: str
    sources: Sequence[tuple[int, int] | None] = ()  # the first and last line, from 0
    error: str | None = None


def pass_names(reading: Reading) -> list[str]:
    """The passes that run for any program, in order. The second run of `cse` is `cse.2`."""
    names = (name for index in range(len(reading.options)) for name in _passes(reading, index))
    return list(dict.fromkeys(names))


def _passes(reading: Reading, index: int) -> list[str]:
    options, runs = reading.options[index], Counter[str]()
    is_vpto = effective_choices(reading, index)["backend"][0] == "vpto"
    names = shared.passes(options, "vpto" if is_vpto else "emitc")
    names += vpto.passes(options) if is_vpto else []
    return [_numbered(name, runs) for name in names]


def _numbered(name: str, runs: Counter[str]) -> str:
    runs[name] += 1
    return name if runs[name] == 1 else f"{name}.{runs[name]}"


class _Listing(Observer):
    """Keeps the output of one program, or ends its compilation after a pass to keep the IR."""

    def __init__(self, last_pass: str | None) -> None:
        self.text: str | None = None
        self.spans: Sequence[Span | None] = ()
        self._last_pass = last_pass
        self._runs = Counter[str]()

    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        if _numbered(name, self._runs) == self._last_pass:
            self.text, self.spans = print_with_origins(module, named=True)
            raise CompileError([])

    def emitted(self, text: str, spans: Sequence[Span | None]) -> None:
        if self._last_pass is None:
            self.text, self.spans = text, spans


def compiled_view(reading: Reading, output: str, *observers: Observer) -> CompiledView:
    document = reading.document
    language, chosen = OUTPUTS.get(output, ("pto", {"output": "findings"}))
    known = [*OUTPUTS, *(AFTER + name for name in pass_names(reading))]
    if output not in known:
        message = (
            f"`{output}` is not one of {', '.join(OUTPUTS)}, or {AFTER}PASS for a pass that runs"
            f" for this file{did_you_mean(closest(output, known))}"
        )
        return CompiledView(None, language, error=message)
    last_pass = None if output in OUTPUTS else output.removeprefix(AFTER)
    texts: list[str] = []
    spans: list[Span | None] = []
    try:
        require_whole(document)
        for program, own in with_options(document, reading.options):
            listing, options = _Listing(last_pass), replace(own, **chosen)
            found = compile_program(program, options, [*observers, listing]).diagnostics
            if listing.text is None:
                raise CompileError(found)
            if texts:
                spans.append(None)  # the separator's line
            spans += listing.spans
            texts.append(listing.text)
    except CompileError as error:
        return CompiledView(None, language, error=why_not(document, error))
    lines = Lines(document.text)
    return CompiledView(_SEPARATOR.join(texts), language, [_lines_of(s, lines) for s in spans])


def _lines_of(span: Span | None, lines: Lines) -> tuple[int, int] | None:
    if span is None or span == NOWHERE.span:
        return None
    return lines.position(span.start)[0], lines.position(span.end)[0]


def require_whole(document: Document) -> None:
    if document.obstacles:
        raise CompileError(document.obstacles)


def compile_all(
    document: Document,
    options: Sequence[Options],
    observers: Sequence[Observer],
    despite: Collection[str] = (),
) -> None:
    """Run the shared passes, for what the observers see.

    Raises `CompileError`, unless each error has one of the codes in `despite`.
    """
    require_whole(document)
    for program, own in with_options(document, options):
        text, found = compile_program(program, replace(own, output="pto-ir"), observers)
        codes = {error.code for error in errors(found)}
        if text is None and not (codes and codes <= {*despite}):
            raise CompileError(found)


def why_not(document: Document, error: CompileError) -> str:
    found = errors(error.diagnostics) or error.diagnostics
    if not found:
        return "the compiler does not get this far with this file"
    first = min(found, key=lambda each: each.span)
    line = Lines(document.text).position(first.span.start)[0] + 1
    more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
    return f"line {line}: {first.message} [{first.code}]{more}"
