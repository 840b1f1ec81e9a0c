"""Ops that make and combine mask registers, which say which lanes of an op are active."""

from collections.abc import Sequence

from compiler.chip import REGISTER_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import MarksPrefix
from compiler.dialect.kinds import I16, I32, MASK, exactly
from compiler.dialect.properties import choice
from compiler.dialect.rules import describe
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import MaskType
from compiler.dialect.vpto.instructions import MaskedLanes
from compiler.dialect.vpto.vector import costs
from compiler.dialect.vpto.vector.rules import HALF, REGISTER_OP
from compiler.wording import one_of

GRANULARITIES = (8, 16, 32)
PATTERN = choice(
    "PAT_ALL PAT_ALLF PAT_H PAT_Q PAT_M3 PAT_M4 "
    "PAT_VL1 PAT_VL2 PAT_VL3 PAT_VL4 PAT_VL8 PAT_VL16 PAT_VL32 PAT_VL64 PAT_VL128"
)

MAKE = REGISTER_OP.family("Making masks", cost=costs.MASK_LOGIC)
COMBINE = REGISTER_OP.family("Combining masks", results={"result": MASK}, cost=costs.MASK_LOGIC)


def _lanes(op: OpLike, mask: str) -> int:
    return REGISTER_BYTES * 8 // op.type_of(mask, MaskType).bits


def _named_prefix(op: OpLike, _: Sequence[int]) -> Sequence[int] | None:
    name, lanes = op.string("pattern").removeprefix("PAT_"), _lanes(op, "result")
    if name.startswith("VL"):
        return [min(int(name.removeprefix("VL")), lanes)]
    return {"ALL": [lanes], "ALLF": [0]}.get(name)


def _tail(op: OpLike, numbers: Sequence[int]) -> Sequence[int]:
    count = min(numbers[0] % 2**32, _lanes(op, "mask"))  # the counter is unsigned
    return count, numbers[0] - count


def _numbered_tail(op: OpLike, numbers: Sequence[int]) -> Sequence[int]:
    (loop, bound), lanes = numbers, _lanes(op, "mask")
    return [min(max(bound % 2**32 - loop % 2**16 * lanes, 0), lanes)]


def _declare_for_granularity(bits: int) -> None:
    mask, lanes = exactly(MaskType(bits)), f"{bits}-bit lanes"
    from_pattern = MAKE.family(
        results={"result": mask},
        attributes={"pattern": PATTERN},
        facts=[MarksPrefix(_named_prefix)],
        syntax="$pattern {attrs} : !result",
    )
    from_pattern.op(f"pset_b{bits}", f"Marks the {lanes} that a pattern names.")
    from_pattern.op(f"pge_b{bits}", f"Makes a tail mask for {lanes} from a pattern.")
    MAKE.op(
        f"plt_b{bits}",
        f"Marks the first `scalar` {lanes}, and gives the count left for the next register.",
        operands={"scalar": I32},
        facts=[MarksPrefix(_tail)],
        results={"mask": mask, "scalar_out": I32},
        syntax="$scalar {attrs} : !* -> !mask, !scalar_out",
    )
    MAKE.op(
        f"pltm_b{bits}",
        f"Marks the {lanes} of register number `loop` that lie before element `bound`.",
        operands={"loop": I16, "bound": I32},
        facts=[MarksPrefix(_numbered_tail)],
        results={"mask": mask},
        syntax="$loop, $bound {attrs} : !* -> !mask",
    )
    shuffle = COMBINE.family(
        operands={"lhs": mask, "rhs": mask},
        results={"low": mask, "high": mask},
        syntax="$lhs, $rhs {attrs} : !* -> !low, !high",
    )
    shuffle.op(f"pintlv_b{bits}", f"Interleaves the {lanes} of two masks, and gives both halves.")
    shuffle.op(f"pdintlv_b{bits}", f"Splits two masks into their even and their odd {lanes}.")


for _bits in GRANULARITIES:
    _declare_for_granularity(_bits)

LOGIC = COMBINE.family(
    operands={"src0": MASK, "src1": MASK, "mask": MASK},
    syntax="$src0, $src1, $mask {attrs} : !* -> !result",
)
LOGIC.op("pand", "Marks the active lanes that both masks mark.")
LOGIC.op("por", "Marks the active lanes that either mask marks.")
LOGIC.op("pxor", "Marks the active lanes that exactly one of two masks marks.")
LOGIC.op(
    "psel",
    "Takes `src0` in the active lanes, and `src1` in the others.",
    facts=[MaskedLanes("src0")],
)
COMBINE.op(
    "pnot",
    "Marks the active lanes that `input` does not.",
    operands={"input": MASK, "mask": MASK},
    syntax="$input, $mask {attrs} : !* -> !result",
    facts=[MaskedLanes("input")],
)
COMBINE.op(
    "pbitcast",
    "Reads a mask's bits at another granularity.",
    operands={"input": MASK},
    syntax="$input {attrs} : !* -> !result",
    cost=costs.RENAME,
)


def _granularity_kept_or(steps: dict[int, int]) -> Rule:
    def rule(op: Site) -> Faults:
        source, result = op["input"], op["result"]
        bits = op.type_of("input", MaskType).bits
        accepted = sorted({bits, steps.get(bits, bits)})
        if op.type_of("result", MaskType).bits not in accepted:
            message = (
                f"{result} is {result.type}, but from {describe('input', source)}, which is "
                f"{source.type}, `{op.name}` makes {one_of(map(MaskType, accepted))}"
            )
            yield Fault("mask-granularity", message, "result")

    return rule


def _unpacked_half(op: OpLike, numbers: Sequence[int]) -> Sequence[int] | None:
    lanes = _lanes(op, "result")
    if _lanes(op, "input") != 2 * lanes:
        return None
    return [min(max(numbers[0] - lanes * (op.attr("part") == "HIGHER"), 0), lanes)]


RESIZE = COMBINE.family(
    operands={"input": MASK},
    attributes={"part": HALF},
    syntax="$input, $part {attrs} : !* -> !result",
)
RESIZE.op(
    "ppack",
    "Packs every second bit of a mask into one half of the result, and clears the other half.",
    rules=[_granularity_kept_or({32: 16, 16: 8})],
)
RESIZE.op(
    "punpack",
    "Spreads one half of a mask over every second bit of the result.",
    facts=[MarksPrefix(_unpacked_half)],
    rules=[_granularity_kept_or({8: 16, 16: 32})],
)
