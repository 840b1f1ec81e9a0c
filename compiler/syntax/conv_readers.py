"""How the type of a convolution tile and its configuration are read."""

from lark import Token

from compiler import chip
from compiler.chip import Arch, Space
from compiler.dialect.attributes import FALSE, TRUE, EnumAttr
from compiler.dialect.conv_config import BYTE, CONV_FIELDS, PAD_SIDES, ConvConfig
from compiler.dialect.enums import CONV_LAYOUT
from compiler.dialect.types import Attr, ConvTileType, Type
from compiler.syntax.parameters import Parameters, Part, dimensions, keyword, number
from compiler.wording import one_of

_RANKS = range(1, 7)


def read_conv_tile(given: Parameters, _: Arch) -> Type:
    space = Space(keyword(given.next("a memory"), "memory for tiles", chip.ON_CHIP_SPACES))
    shape, element = given.shaped()
    extents = tuple(extent for extent in shape if extent)
    if extents != shape or len(extents) not in _RANKS:
        raise given.refuse(f"needs {_RANKS[0]} to {_RANKS[-1]} static, positive extents")
    part, wanted = given.keyed("layout"), f"a `{CONV_LAYOUT.spell('...')}`"
    layout = given.of_class(part, EnumAttr, wanted)
    if layout.enum is not CONV_LAYOUT:
        raise given.refuse(f"needs {wanted} here", part)
    return ConvTileType.of(space, extents, element, layout.value)


def read_conv_config(given: Parameters) -> Attr:
    parts = dict(given.any_keyed(CONV_FIELDS))
    if lacking := [f"`{key}=`" for key in CONV_FIELDS if key not in parts]:
        raise given.refuse(f"lacks {one_of(lacking, 'and')}")
    numbers = {}
    for key, accepted in CONV_FIELDS.items():
        if accepted:
            numbers[key] = number(parts[key])
            if numbers[key] not in accepted:
                raise given.refuse(f"takes {key} from 0 to {accepted[-1]}", parts[key])
    transpose = keyword(parts["transpose"], "truth value", ["false", "true"])
    return ConvConfig(
        numbers,
        _pad_list(given, parts["pad_list"]),
        _pad_value(given, parts["pad_value"]),
        TRUE if transpose == "true" else FALSE,
    )


def _pad_list(given: Parameters, part: Part) -> tuple[int, ...]:
    leading, last = dimensions(part)
    sides = tuple(side for side in (*leading, number(last)) if side is not None and side in BYTE)
    if not len(sides) == len(leading) + 1 == PAD_SIDES:
        raise given.refuse(f"takes {PAD_SIDES} paddings from 0 to {BYTE[-1]}, as in 1x1x1x1", part)
    return sides


def _pad_value(given: Parameters, part: Part) -> Attr:
    if isinstance(part, Token) or part.data != "literal":
        raise given.refuse("needs a number with its type here, as in `0 : i32`", part)
    return given.evaluate(part)
