"""`pto-ls dap`: the debugger, for an editor that speaks the Debug Adapter Protocol.

`adapter.py` maps its requests onto the session that `pto_ls.debug` gives.
"""

import sys
from argparse import ArgumentParser

from pto_ls.cli.arguments import parse_own
from pto_ls.cli.dap.adapter import Adapter
from pto_ls.cli.dap.wire import Connection, FramingError
from pto_ls.flags import UsageError
from pto_ls.process import claim_standard_output


def main(arguments: list[str]) -> int:
    about = "Speak the Debug Adapter Protocol on standard input and output. An editor starts this."
    parse_own(ArgumentParser("pto-ls dap", description=about), arguments)
    try:
        Adapter(Connection(sys.stdin.buffer, claim_standard_output())).serve()
    except FramingError as error:
        raise UsageError(f"the input is not the Debug Adapter Protocol: {error}") from None
    return 0
