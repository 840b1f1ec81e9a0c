"""Argument parsing for the commands that take the flags of ptoas beside their own."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import NoReturn

from pto_ls.flags import ParsedFlags, UsageError, flags_help, parse_flags, unknown_flag

# Argparse forgets a `--` when options and operands are mixed, so each word after it gets this
# prefix for the time of the parse. No command line can hold it.
_OPERAND = "\0"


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
    own, unknown = parser.parse_known_intermixed_args(_marked(flags.rest))
    unknown = [word for word in unknown if word != "--"]
    if unknown and unknown[0].startswith("-"):
        raise unknown_flag(unknown[0], [name.replace("_", "-") for name in vars(own)])
    if unknown:
        raise UsageError(f"`{unknown[0].removeprefix(_OPERAND)}` is one argument too many")
    return _unmarked(own), flags


def parse_own(parser: ArgumentParser, words: Sequence[str]) -> Namespace:
    """Parses the arguments of a command that takes no flags of ptoas."""
    return _unmarked(parser.parse_intermixed_args(_marked(words)))


def split_at_operands(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """The words that may be options, and the rest, which starts with `--`."""
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end:]


def _marked(words: Sequence[str]) -> list[str]:
    options, rest = split_at_operands(words)
    return [*options, *rest[:1], *(_OPERAND + word for word in rest[1:])]


def _unmarked(own: Namespace) -> Namespace:
    def plain(value: object) -> object:
        if isinstance(value, list):
            return list(map(plain, value))
        return value.removeprefix(_OPERAND) if isinstance(value, str) else value

    return Namespace(**{name: plain(value) for name, value in vars(own).items()})
