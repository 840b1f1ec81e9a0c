"""The classes of UB accesses inside a vector scope, and which of them a `pto.mem_bar` orders."""

from collections.abc import Sequence
from enum import StrEnum

from compiler.chip import Space
from compiler.dialect.fields import OpLike
from compiler.dialect.types import space_of
from compiler.dialect.vpto.vector.addressing import Addressing


class AccessClass(StrEnum):
    """By its name in the kind of a barrier."""

    VECTOR_LOAD = "VLD"
    VECTOR_STORE = "VST"
    SCALAR_LOAD = "LD"
    SCALAR_STORE = "ST"

    @property
    def unit(self) -> str:
        return "V" if self.startswith("V") else "S"

    @property
    def is_store(self) -> bool:
        return self.endswith("ST")

    @property
    def noun(self) -> str:
        return self.name.lower().replace("_", " ")


class FencesMemory:
    """For `facts`: the op is a barrier between the accesses that its attribute `kind` names."""


ClassPair = tuple[AccessClass, AccessClass]  # of an earlier access and a later one
# The scalar unit keeps its own accesses in order, and two loads never disturb each other.
HAZARDS: Sequence[ClassPair] = [
    (earlier, later)
    for earlier in AccessClass
    for later in AccessClass
    if (earlier.is_store or later.is_store) and "V" in (earlier.unit, later.unit)
]


def kind_for(pair: ClassPair) -> str:
    """The weakest barrier that orders the two."""
    return "_".join(pair)


def family_of(pair: ClassPair) -> str:
    """The barrier that orders all accesses of the two units."""
    return f"{pair[0].unit}{pair[1].unit}_ALL"


def ordered_by(op: OpLike) -> list[ClassPair]:
    """None, unless the op is a barrier."""
    if not op.spec.has_fact(FencesMemory):
        return []
    return [pair for pair in HAZARDS if op.attr("kind") in (kind_for(pair), family_of(pair))]


def access_class(op: OpLike) -> AccessClass | None:
    """Of an op that moves data between UB and a register."""
    is_vector = op.spec.level == "vmi" or op.spec.has_fact(Addressing)
    if not is_vector and not (op.is_scalar_access and space_of(op["ptr"].type) is Space.VEC):
        return None
    for _, _, effect in op.effects():
        return AccessClass("V" * is_vector + ("ST" if effect.writes else "LD"))
    return None
