"""For `facts`: what an op asks of the back end, where its level does not tell."""


class VptoOnly:
    """A tile op that has no C++."""


class EitherBackEnd:
    """A VPTO op that the C++ back end takes too."""


class ForChipsWithoutRegisters:
    """A VPTO op of the chips whose vector unit computes straight on UB."""
