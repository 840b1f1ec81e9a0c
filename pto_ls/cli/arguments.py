"""Argument parsing for the commands that take the flags of ptoas beside their own."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import NoReturn

from pto_ls.flags import ParsedFlags, UsageError, flags_help, parse_flags, unknown_flag


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The command decides on the exit status."""
        raise UsageError(f"{message}; see `{self.prog} --help`")


def parser_with_flags(command: str, description: str) -> ArgumentParser:
    return _Parser(
        f"pto-ls {command}",
        description=description,
        epilog=flags_help(),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def parse(parser: ArgumentParser, words: Sequence[str]) -> tuple[Namespace, ParsedFlags]:
    flags = parse_flags(words)
    own, unknown = parser.parse_known_intermixed_args(flags.rest)
    if unknown and unknown[0].startswith("-"):
        raise unknown_flag(unknown[0], [name.replace("_", "-") for name in vars(own)])
    if unknown:
        raise UsageError(f"`{unknown[0]}` is one argument too many")
    return own, flags
