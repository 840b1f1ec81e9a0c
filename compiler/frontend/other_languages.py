"""Recognises the other languages whose files end in `.pto`, so that each gets one finding."""

import re

from compiler.diagnostics import Diagnostic, Span

_HUGIN_PROJECT = re.compile(r"\ufeff?(?:# hugin project file|(?>(?:#.*\n|\s)*)p f\d+ w\d)")
_BARE_FUNCTION = re.compile(r"\ufeff?(?>(?://.*|\s)*)(?P<head>func[ \t]+@[\w$.]+)")
_ASSEMBLY_WORD = re.compile(r"!pto\.memref<|=[ \t]*alloc_(?:tile|scalar)\b|// PTO Program:")
HUGIN_PROJECT = "this is a Hugin panorama project, not a PTO kernel"


def is_hugin_project(text: str) -> bool:
    return bool(_HUGIN_PROJECT.match(text))


def other_language(text: str) -> Diagnostic | None:
    """The error for a text that is not MLIR at all."""
    if is_hugin_project(text):
        return Diagnostic("not-a-kernel", HUGIN_PROJECT, Span(0, 0))
    if (function := _BARE_FUNCTION.match(text)) and _ASSEMBLY_WORD.search(text):
        message = (
            "this is the PTO assembly that early PyPTO wrote, a language that neither ptoas nor "
            "pto-ls reads; generate the kernel again with a newer PyPTO"
        )
        return Diagnostic("not-a-kernel", message, Span(*function.span("head")))
    return None
