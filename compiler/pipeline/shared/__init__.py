"""The passes that run before either back end."""

from compiler.pipeline.options import Backend, Options

PASSES = {
    "pto-check-view-widening": "check_view_widening",
}


def passes(options: Options, backend: Backend) -> list[str]:
    return ["pto-check-view-widening"]
