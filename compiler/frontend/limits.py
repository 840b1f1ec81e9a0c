"""What is refused outright, so that no input can stall an editor or a build."""

from compiler.diagnostics import Diagnostic, Span

MOST_BYTES = 32 * 1024 * 1024
MOST_NESTING = 100  # regions inside regions
MOST_DIAGNOSTICS = 500  # for one file


def too_large() -> Diagnostic:
    message = f"the file is larger than the limit of {MOST_BYTES >> 20} MiB"
    return Diagnostic("limit-exceeded", message, Span(0, 0))
