"""What fusion made of each tile op, for observers."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Outcome:
    """Other ops are given by their names, in order."""

    loop_mates: Sequence[str] = ()
    scope_mates: Sequence[str] = ()  # that have other loops of its vector scope
    is_stored: bool = True
    obstacle: str = ""  # why it does not join the loop before it
