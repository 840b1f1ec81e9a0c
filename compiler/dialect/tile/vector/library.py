"""What many vector routines of the pto-isa library have in common."""

from compiler.dialect.routines import Limit, compiles_only
from compiler.dialect.rules import element_types, on_a3, on_a5
from compiler.dialect.tile.signatures import WIDE_NUMBERS

SIGNED_NUMBERS = "f16 f32 sint16 sint32"


def library_elements(names: str, *, a3: str = "", a5: str = "") -> Limit:
    """The element types that a routine has, on the chips where the language allows more."""
    by_chip = ((on_a3, a3), (on_a5, a5))
    return compiles_only(*(on(element_types(names, held)) for on, held in by_chip if held))


SIGNED_ON_A3 = library_elements("dst", a3=SIGNED_NUMBERS)
PRODUCT_ELEMENTS = library_elements("dst", a3=SIGNED_NUMBERS, a5=f"bf16 {WIDE_NUMBERS} int64")
