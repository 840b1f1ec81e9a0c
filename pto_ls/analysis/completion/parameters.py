"""What stands between the `<` and `>` of a type or an attribute."""

import re
from collections.abc import Iterable, Sequence

from compiler import chip
from compiler.dialect import types
from compiler.dialect.enums import ENUMS
from compiler.syntax.attribute_readers import VMI_LAYOUT_OPTIONS
from compiler.syntax.type_readers import POINTER_SPACES, TILE_NUMBERS, TILE_WORDS
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.probing import Typing

_OPEN_TERM = re.compile(r"(?P<name>[!#][\w.]+)<(?P<inside>(?:[^<>%]|<[^<>]*>)*)\Z")
_LONGEST_TERM = 400
_EXTENTS = re.compile(r"(?:\d*x)+")  # a word ends at a `?`, so the first may have no digits
_LONG_KEYS = ("loc", "dtype", "rows", "cols", "v_row", "v_col", *types.TILE_DEFAULTS)
_TILE_VALUES: dict[str, Iterable[object]] = {
    **TILE_WORDS,
    **TILE_NUMBERS,
    "loc": chip.ON_CHIP_SPACES,
    "dtype": types.SCALAR_NAMES,
}
_MASK_WIDTHS = ("b8", "b16", "b32")


def in_angle_brackets(typing: Typing) -> list[Item] | None:
    """Completions inside `<...>`; None outside, and where an inner type or attribute starts."""
    term = _OPEN_TERM.search(typing.prefix[-_LONGEST_TERM:])
    if not term or typing.word.startswith(("%", "!", "#")):
        return None
    *earlier, current = (part.strip() for part in term["inside"].split(","))
    extents = _EXTENTS.match(typing.word)
    if extents and "=" not in current:
        elements = ("pred", *_MASK_WIDTHS) if term["name"].endswith("mask") else types.SCALAR_NAMES
        return [Item(extents[0] + element, "type") for element in elements]
    return [Item(str(word), "case") for word in _words(term["name"], earlier, current)]


def _words(name: str, earlier: Sequence[str], current: str) -> Iterable[object]:
    if enum := ENUMS.get(name[1:]):
        return enum.cases
    match name:
        case "#pto":
            bare = {n.removeprefix("pto."): e.cases for n, e in ENUMS.items() if e.style == "bare"}
            return bare.get(current, bare)
        case "#pto.vmi.layout" if earlier:
            return VMI_LAYOUT_OPTIONS.get(earlier[0].partition("=")[0].strip(), ())
        case "#pto.vmi.layout":
            return VMI_LAYOUT_OPTIONS
        case "!pto.ptr":
            return POINTER_SPACES if earlier else types.SCALAR_NAMES
        case "!pto.mask":
            return _MASK_WIDTHS
        case "!pto.tile_buf" | "!pto.multi_tile_buf":
            return _tile_words(earlier, current)
    return ()


def _tile_words(earlier: Sequence[str], current: str) -> Iterable[object]:
    if current.endswith("="):
        return _TILE_VALUES.get(current[:-1].strip(), ())
    if not earlier:
        return [*chip.ON_CHIP_SPACES, "loc="]
    if earlier[0].startswith("loc"):  # the long spelling has a fixed order
        return [f"{key}=" for key in _LONG_KEYS[len(earlier) :][:1]]
    if len(earlier) == 1:  # the shape is due
        return ()
    given = {part.partition("=")[0].strip() for part in earlier}
    return [f"{key}=" for key in ("valid", *types.TILE_DEFAULTS) if key not in given]
