"""`pto-ls explain [CODE]`."""

import re
from argparse import ArgumentParser

from compiler.wording import closest, did_you_mean
from pto_ls.explanations import codes, explanation
from pto_ls.flags import UsageError


def main(words: list[str]) -> int:
    parser = ArgumentParser("pto-ls explain", description="Explain a diagnostic code.")
    parser.add_argument("code", nargs="?", help="without one, all codes are listed")
    code = parser.parse_args(words).code
    if code is None:
        for listed in codes():
            print(f"{listed:28}{explanation(listed).splitlines()[0]}")
    elif code in codes():
        print(f"{code}\n\n{plain_fences(explanation(code))}", end="")
    else:
        raise UsageError(f"unknown code `{code}`{did_you_mean(closest(code, codes()))}")
    return 0


def plain_fences(page: str) -> str:
    """Move an example's flags from its fence into a comment, where a reader sees them."""

    def opening(fence: re.Match[str]) -> str:
        return f"```pto\n// RUN: ptoas {fence[1].strip()} %s\n" if fence[1].strip() else "```pto\n"

    return re.sub(r"```pto(?: fixed)?(.*)\n", opening, page)
