"""The declaration that an op's result shares memory with an operand."""

from typing import NamedTuple


class Aliases(NamedTuple):
    """For `facts`: the result is a tile, view or pointer on the memory behind `operand`."""

    operand: str
