"""The conversions that the library offers for an accumulator on its way out."""

from collections.abc import Sequence

from compiler.chip import Space
from compiler.dialect.routines import compiles_only, works_only
from compiler.dialect.rules import (
    Elements,
    element_types,
    elements_where,
    given,
    in_space,
    on_a2a3,
    on_a5,
    same_element,
    when,
)
from compiler.dialect.site import Rule, Site
from compiler.dialect.tile.movement.routes import from_acc, quantises
from compiler.dialect.tile.rules import OPERAND_FRACTAL, element_table, fractal, laid_out
from compiler.dialect.types import F32

INT32 = "i32 si32"
UNSCALED = (("f32", "f16 bf16 f32"), (INT32, INT32))
A5_SCALED = (("f32", "int8 f16 bf16 f32 hif8 e4m3"), (INT32, "int8 f16 bf16"))
_E4M3 = Elements("e4m3")


def _converts(unscaled: Sequence[Sequence[str]], scaled: Sequence[Sequence[str]]) -> Rule:
    return when(
        quantises,
        element_table("src dst", *scaled),
        otherwise=[element_table("src dst", *unscaled)],
    )


def _feeds_both_cores(op: Site) -> bool:
    return str(op.attr("accToVecMode")).startswith("dual")


TO_TILE = (
    compiles_only(
        when(
            from_acc,
            laid_out("src", "NZ"),
            element_types("src", f"f32 {INT32}"),
            on_a2a3(
                in_space("dst", Space.MAT),
                laid_out("dst", "NZ"),
                fractal("dst", OPERAND_FRACTAL),
                _converts([("f32", "f16 bf16")], [("f32", "i8 si8"), (INT32, "int8 f16 i16 si16")]),
            ),
            on_a5(
                _converts(UNSCALED, A5_SCALED),
                laid_out("dst", "ND DN NZ"),
                when(_feeds_both_cores, same_element("src dst"), laid_out("dst", "ND NZ")),
            ),
        )
    ),
    works_only(
        when(quantises, elements_where("dst", "a narrower type to quantise to", F32.__ne__)),
        given(
            "pre_quant_scalar",
            elements_where("dst", "`fp` to quantise to e4m3", lambda type: type not in _E4M3),
        ),
        otherwise="ignores the scale",
    ),
)
