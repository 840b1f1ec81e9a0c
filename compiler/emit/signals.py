"""The mode of a signal between cores, which both text back ends put into its message."""

from compiler.dialect.ir import Op

_WITHIN_BLOCK = 2  # between a cube core and its own vector cores


def signal_mode(op: Op) -> int:
    mode: int | None = op.attr("ffts_mode")
    return _WITHIN_BLOCK if mode is None else mode
