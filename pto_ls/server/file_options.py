"""Our own requests about the options of a file, for a status bar."""

from pto_ls.analysis.checks.reading import effective_choices
from pto_ls.server.routes import given, handles, optional
from pto_ls.server.session import Session


@handles("pto/fileOptions")
def file_options(ls: Session, params: object) -> dict[str, dict[str, str]]:
    """`{uri, line?}` gives `{arch, level, backend, sync}`, each as `{value, origin}`."""
    file = ls.opened(given(params, "uri", str))
    reading, offset = file.buffer.reading, file.lines.offset(optional(params, "line", int) or 0, 0)
    begun = sum(program.span.start <= offset for program in reading.document.programs)
    choices = effective_choices(reading, max(begun - 1, 0))
    return {name: {"value": value, "origin": origin} for name, (value, origin) in choices.items()}


@handles("pto/setFileOption")
def set_file_option(ls: Session, params: object) -> dict[str, dict[str, str]]:
    """`{uri, name, value}` holds until the file is closed; "auto" takes it back."""
    choices = ls.settings.by_file.setdefault(ls.opened(given(params, "uri", str)).uri, {})
    choices[given(params, "name", str)] = given(params, "value", str)
    ls.reconfigure()
    return file_options(ls, params)
