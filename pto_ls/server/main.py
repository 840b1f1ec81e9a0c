"""Starts the server on standard input and output."""

import gc
import logging
import sys
from importlib import import_module

from pto_ls.process import claim_standard_output, collect_garbage_rarely
from pto_ls.server.routes import COMMANDS, ROUTES
from pto_ls.server.session import Session

_ALLOCATIONS_PER_PAUSE = 50_000  # so few that a collection fits between two keys
_HANDLERS = (
    "lifecycle",
    "assistance",
    "comparing",
    "file_options",
    "navigation",
    "presentation",
    "refactoring",
    "rewriting",
    "views",
    "workspace",
)


def serve() -> int:
    if sys.stdin.isatty():
        print("pto-ls: waiting for an editor; `pto-ls --help` lists the commands", file=sys.stderr)
    output = claim_standard_output()
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr)
    session = Session()
    for module in _HANDLERS:
        import_module(f"pto_ls.server.{module}")
    for method, (handler, options) in ROUTES.items():
        session.feature(method, options)(handler)
    for command, handler in COMMANDS.items():
        session.command(command)(handler)
    collect_garbage_rarely(_ALLOCATIONS_PER_PAUSE)
    gc.freeze()  # what is loaded by now stays, and need not be scanned while the user types
    session.start_io(sys.stdin.buffer, output)
    return 0 if session.protocol._shutdown else 1
