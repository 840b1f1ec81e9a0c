"""Integer division and rounding, upwards."""


def ceil_div(count: int, unit: int) -> int:
    """How many units cover `count`."""
    return -(-count // unit)


def round_up(count: int, unit: int) -> int:
    """The least multiple of `unit` that covers `count`."""
    return ceil_div(count, unit) * unit
