"""How each parametrised type is read, and which of its parameters make sense."""

from collections.abc import Callable
from functools import partial
from typing import Any

from compiler import chip
from compiler.chip import Arch, Space
from compiler.dialect import types
from compiler.dialect.attributes import AffineMap, OpaqueAttr, StridedLayout, int_attr
from compiler.dialect.enums import BLAYOUT, SLAYOUT
from compiler.dialect.types import Attr, Dim, Scalar, TileType, Type, VmiLayout
from compiler.syntax.conv_readers import read_conv_tile
from compiler.syntax.parameters import (
    Parameters,
    Part,
    dimensions,
    extent,
    keyword,
    number,
    unkeyed,
    word_of,
)
from compiler.wording import one_of

POINTER_SPACES = {"gm": Space.GM} | {
    name: space for space in chip.ON_CHIP_SPACES for name in (space.hardware_name, space.value)
}
TILE_WORDS = {"blayout": BLAYOUT.cases, "slayout": SLAYOUT.cases}
TILE_NUMBERS = {
    "fractal": chip.FRACTAL_BYTES,
    "pad": range(len(types.PAD_VALUES)),
    "compact": range(len(types.COMPACT_MODES)),
}


def _shaped(cls: type[types.ShapedType], given: Parameters, _: Arch) -> Type:
    shape, element = given.shaped()
    if cls in (types.VectorType, types.LocalArrayType) and not all(shape):
        raise given.refuse("needs static, positive extents")
    if cls is types.LocalArrayType and not (shape and _is_number(element)):
        raise given.refuse("needs at least one extent, and integers or floats as elements")
    return cls(shape, element)


def _is_number(type: Type) -> bool:
    return isinstance(type, Scalar) and (type.is_integer or type.is_float)


def _memref(given: Parameters, _: Arch) -> Type:
    shape, element = given.shaped()
    layout: Attr | None = None
    memory: Attr | None = None
    while given.left and memory is None:
        part = given.next("")
        if (word_of(part) or "").isdigit():
            memory = int_attr(number(part), types.I64) if number(part) else None
        elif isinstance(found := given.evaluate(part), StridedLayout | OpaqueAttr) and not layout:
            layout = found
        else:
            memory = found
    if isinstance(layout, StridedLayout) and len(layout.strides) != len(shape):
        raise given.refuse(f"has rank {len(shape)}, but {len(layout.strides)} strides")
    if isinstance(layout, AffineMap):
        if layout.rank != len(shape):
            raise given.refuse(f"has rank {len(shape)}, but its map is for rank {layout.rank}")
        layout = None if layout.is_identity else layout
    return types.MemRefType(shape, element, layout, memory)


def _pointer(given: Parameters, _: Arch) -> Type:
    element = given.type(given.next("an element type"))
    space = keyword(given.next(""), "memory", POINTER_SPACES) if given.left else "gm"
    return types.PointerType(element, POINTER_SPACES[space])


def _tile_setting(given: Parameters, key: str, part: Part) -> object:
    if key in TILE_WORDS:
        return keyword(part, key, TILE_WORDS[key])
    if number(part) not in TILE_NUMBERS[key]:
        raise given.refuse(f"takes {key}={one_of(TILE_NUMBERS[key])}, not {number(part)}", part)
    return number(part)


def _valid_extent(given: Parameters, part: Part) -> Dim:
    found = extent(part)
    if found is not None and found < -1:
        raise given.refuse("takes a valid extent of `?`, or from 0 up", part)
    return None if found == -1 else found


def _tile(given: Parameters, arch: Arch) -> TileType:
    settings: dict[str, Any] = {}
    is_long = given.next_key() is not None
    place = given.keyed("loc") if is_long else given.next("a memory")
    space = Space(keyword(place, "memory for tiles", chip.ON_CHIP_SPACES))
    shape: tuple[Dim, ...]
    if is_long:
        element = given.type(given.keyed("dtype"))
        shape = tuple(number(given.keyed(key)) for key in ("rows", "cols"))
        valid = tuple(_valid_extent(given, given.keyed(key)) for key in ("v_row", "v_col"))
        for key in types.TILE_DEFAULTS:
            if key != "compact" or given.left:
                settings[key] = _tile_setting(given, key, given.keyed(key))
    else:
        shape, element = given.shaped()
        valid = shape
        for key, part in given.any_keyed(["valid", *types.TILE_DEFAULTS]):
            if key == "valid":
                leading, last = dimensions(part)
                valid = (*leading, extent(last))
            else:
                settings[key] = _tile_setting(given, key, part)
    match shape, valid:
        case (int(rows), int(cols)), (valid_rows, valid_cols) if rows > 0 and cols > 0:
            if (valid_rows or 0) > rows or (valid_cols or 0) > cols:
                shown = types.spell_shape(valid)
                raise given.refuse(f"has a valid shape of {shown}, which exceeds its {rows}x{cols}")
            if space is Space.LEFT:  # the hardware fixes this layout, whatever is written
                settings["blayout"] = (
                    types.COL_MAJOR if arch.left_is_column_major else types.ROW_MAJOR
                )
            return TileType(space, (rows, cols), element, (valid_rows, valid_cols), **settings)
    raise given.refuse("needs two static, positive extents, and two valid ones")


def _multi_tile(given: Parameters, arch: Arch) -> Type:
    if not given.left or unkeyed(given.left[-1])[0] != "count":
        raise given.refuse("needs `count=` as its last parameter")
    count = number(unkeyed(given.left.pop())[1])
    if count not in (slots := chip.MULTI_BUFFER_SLOTS):
        raise given.refuse(f"has {count} slots, but takes {slots[0]} to {slots[-1]}")
    if len(given.left) == 1:
        return types.MultiTileType(given.of_class(given.next(""), TileType, "a tile"), count)
    return types.MultiTileType(_tile(given, arch), count)


def _struct(given: Parameters, _: Arch) -> Type:
    fields: list[Type] = []
    while given.left or not fields:
        part = given.next("a field")
        field = given.type(part)
        is_number = (
            isinstance(field, Scalar) and _is_number(field) and field.bits in (8, 16, 32, 64)
        )
        if not (isinstance(field, types.StructType) or is_number) or field.text[:2] in ("f8", "tf"):
            accepted = "integers of 8 to 64 bits, f16, bf16, f32, f64 and other structs"
            raise given.refuse(f"cannot hold {field}; its fields are {accepted}", part)
        fields.append(field)
    return types.StructType(tuple(fields))


def _dma_session(given: Parameters, _: Arch) -> Type:
    return types.DMA_SESSIONS[keyword(given.next("an engine"), "engine", types.DMA_SESSIONS)]


def _lanes(given: Parameters) -> tuple[int, Part]:
    shape, rest = dimensions(given.next("a lane count"))
    if len(shape) != 1 or not shape[0]:
        raise given.refuse("needs one positive lane count, as in `64xf32`")
    return shape[0], rest


def _register(given: Parameters, _: Arch) -> Type:
    lanes, rest = _lanes(given)
    element = given.of_class(rest, Scalar, "an integer or float")
    if element == types.INDEX:
        raise given.refuse("needs an integer or float here", rest)
    if lanes * element.bits != chip.REGISTER_BYTES * 8:
        raise given.refuse(
            f"of {lanes}x{element} is {lanes * element.bits // 8} bytes, but a register is "
            f"{chip.REGISTER_BYTES}: {chip.REGISTER_BYTES * 8 // element.bits} lanes of {element}"
        )
    return types.RegisterType(lanes, element)


GRANULARITIES = {"b8": 8, "b16": 16, "b32": 32}


def _mask(given: Parameters, _: Arch) -> Type:
    granularity = keyword(given.next("a granularity"), "granularity", GRANULARITIES)
    return types.MaskType(GRANULARITIES[granularity])


def _vmi_layout(given: Parameters) -> VmiLayout | None:
    return given.of_class(given.next(""), VmiLayout, "a `#pto.vmi.layout`") if given.left else None


def _vmi_vector(given: Parameters, _: Arch) -> Type:
    lanes, rest = _lanes(given)
    element = given.of_class(rest, Scalar, "an integer or float")
    if element.bits not in GRANULARITIES.values():
        raise given.refuse(f"takes elements of 8, 16 or 32 bits, not {element}", rest)
    layout = _vmi_layout(given)
    if layout and layout.kind == "num_groups" and layout.factor != lanes:
        raise given.refuse(f"has {lanes} lanes, but {layout.factor} groups; each lane is a group")
    return types.VmiVectorType(lanes, element, layout)


def _vmi_mask(given: Parameters, _: Arch) -> Type:
    lanes, rest = _lanes(given)
    bits = GRANULARITIES.get(keyword(rest, "granularity", ["pred", *GRANULARITIES]))
    layout = _vmi_layout(given)
    if layout and not bits:
        raise given.refuse("has a layout only with a granularity of b8, b16 or b32")
    return types.VmiMaskType(lanes, bits, layout)


TYPE_READERS: dict[str, Callable[[Parameters, Arch], Type]] = {
    cls.keyword: partial(_shaped, cls)
    for cls in (
        types.VectorType,
        types.TensorType,
        types.TileValueType,
        types.LocalArrayType,
        types.TensorViewType,
        types.PartitionViewType,
    )
}
TYPE_READERS |= {
    "memref": _memref,
    "!pto.ptr": _pointer,
    "!pto.tile_buf": _tile,
    "!pto.multi_tile_buf": _multi_tile,
    "!pto.conv_tile_buf": read_conv_tile,
    "!pto.eventid_array": lambda given, _: types.EventIdArrayType(number(given.next("a size"))),
    "!pto.struct": _struct,
    "!pto.dma_session": _dma_session,
    "!pto.vreg": _register,
    "!pto.mask": _mask,
    "!pto.vmi.vreg": _vmi_vector,
    "!pto.vmi.mask": _vmi_mask,
}
