"""`pto-ls explain [CODE]`."""

import os
from argparse import ArgumentParser

from compiler.wording import closest, did_you_mean
from pto_ls.explanations import codes, explanation, summary
from pto_ls.flags import UsageError


def main(words: list[str]) -> int:
    parser = ArgumentParser("pto-ls explain", description="Explain a diagnostic code.")
    parser.add_argument("code", nargs="?", help="without one, all codes are listed")
    code = parser.parse_args(words).code
    locale = _locale_of_messages()
    if code is None:
        for listed in codes():
            print(f"{listed:28}{summary(listed, locale)}")
    elif code in codes():
        print(f"{code}\n\n{explanation(code, locale)}", end="")
    else:
        raise UsageError(f"unknown code `{code}`{did_you_mean(closest(code, codes()))}")
    return 0


def _locale_of_messages() -> str:
    """The locale that the environment asks for. Unlike `setlocale`, it need not be installed."""
    return next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
