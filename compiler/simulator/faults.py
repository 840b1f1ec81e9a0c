"""How an op says that the kernel cannot go on, and a launch that it cannot start."""


class Unsuitable(Exception):
    """Says what an argument is, and what it must be."""


class Fault(Exception):
    """Raised anywhere below an op; it becomes an error on that op's line, with the loop indices."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
