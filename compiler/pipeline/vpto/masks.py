"""What is known of the lanes that a mask enables."""

from compiler.dialect.ir import Value, producer
from compiler.dialect.types import MaskType


def pattern_of(mask: Value) -> str | None:
    """The pattern that a mask is made from, such as `PAT_VL8`, if there is one."""
    source = producer(mask)
    return source.attr("pattern") if source and isinstance(mask.type, MaskType) else None


def is_full(mask: Value) -> bool:
    return pattern_of(mask) == "PAT_ALL"
