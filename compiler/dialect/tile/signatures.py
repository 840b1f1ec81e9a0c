"""What the declarations of tile ops are built from: operands, syntax and sets of element types."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from compiler.chip import ByIsa, Pipe
from compiler.dialect.enums import PRECISION, is_refined
from compiler.dialect.kinds import CONV_TILE, FLOAT, SIGNLESS, TILE, UNSIGNED, Kind
from compiler.dialect.properties import Property, enum
from compiler.dialect.rules import when
from compiler.dialect.site import Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.versions import added_in

VECTOR_OP = TILE_LEVEL.family(pipe=Pipe.V)

UNSIGNED_SCALARS = CONVOLUTIONS = added_in("0.70")
SCALAR = (SIGNLESS | FLOAT).or_during(UNSIGNED_SCALARS, UNSIGNED)
INTEGER_SCALAR = SIGNLESS.or_during(UNSIGNED_SCALARS, UNSIGNED)
ANY_TILE = TILE.or_during(CONVOLUTIONS, CONV_TILE)
SCRATCH = TILE.scratch.optional

# Sets of element types
FLOATS = "f16 f32"
INTEGERS = "int8 int16 int32"
WIDE_NUMBERS = "f16 f32 int16 int32"
NUMBERS_BUT_BF16 = "f16 f32 int8 int16 int32"
NUMBERS = "f16 bf16 f32 int8 int16 int32"


class Signature(TypedDict):
    operands: Mapping[str, Kind]
    syntax: str | Sequence[str]


class SignatureWithTmp(Signature):
    traits: Trait


def ins_outs(**inputs: Kind) -> Signature:
    """The operands and syntax of an op that reads `inputs` and writes the tile `dst`."""
    return {"operands": {**inputs, "dst": TILE.write}, "syntax": ins_outs_syntax(*inputs)}


def ins_outs_syntax(*inputs: str) -> str:
    written = ", ".join(f"${name}" for name in inputs).replace(", $tmp", "[?, $tmp?]")
    return f"ins({written} : !*) outs($dst : !*) {{attrs}}"


def ins_tmp_outs(**inputs: Kind) -> SignatureWithTmp:
    """As `ins_outs`, with an optional last input `tmp`."""
    return {
        **ins_outs(**inputs, tmp=SCRATCH),
        "traits": Trait.LOOSE_SEGMENTS,
    }


def precision(function: str) -> dict[str, Property]:
    return {"precisionType": enum(PRECISION[function]).defaults_to("default")}


def high_precision(*rules: Rule, otherwise: Sequence[Rule] = ()) -> Rule:
    return when(lambda op: is_refined(op.attr("precisionType")), *rules, otherwise=otherwise)


def targets_a3_itself(op: Site) -> bool:
    """Whether the module names A3, which refuses some aliasing that A2 allows."""
    stated = str(op.context.inherited("pto.target_arch")).lower()
    return ByIsa(a2a3=stated == op.arch.name, a5=False)[op.arch.isa]
