"""The types of values. Each knows its one canonical spelling, which is also its identity."""

import re
from abc import ABCMeta
from dataclasses import dataclass, fields
from functools import cache, cached_property
from math import prod
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

from xdsl.ir import BuiltinAttribute, TypeAttribute

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space

if TYPE_CHECKING:
    from xdsl.printer import Printer

Dim = int | None  # None is `?`
Shape = tuple[Dim, ...]
_Extent = TypeVar("_Extent", int, Dim)


class _Plain(ABCMeta):
    """A metaclass whose `isinstance` skips the slow search for registered virtual subclasses."""

    __instancecheck__ = type.__instancecheck__


class Attr(BuiltinAttribute, metaclass=_Plain):
    """An xDSL attribute that is compared and hashed by its text, which is computed once."""

    def __post_init__(self) -> None:
        pass

    def spell(self) -> str:
        raise NotImplementedError

    def print_builtin(self, printer: "Printer") -> None:
        printer.print_string(self.text)

    @cached_property
    def text(self) -> str:
        return self.spell()

    @cached_property
    def plain(self) -> object:
        """The Python value that this stands for, where it has one."""
        return getattr(self, "value", self)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Attr) and self.text == other.text)

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__


class Type(Attr, TypeAttribute):
    @cached_property
    def _element(self) -> "Scalar":
        inner = getattr(self, "element", None) or getattr(self, "slot", None)
        if inner is None or (isinstance(self, TileType) and not isinstance(inner, Scalar)):
            return Scalar(f"({self})", 0)
        return element_of(inner)

    @cached_property
    def _space(self) -> Space | None:
        if isinstance(self, TileType | PointerType | MemRefType):
            return self.space
        if isinstance(self, MultiTileType):
            return self.slot.space
        return Space.GM if isinstance(self, ViewType) else None


A = TypeVar("A", bound=Attr)


def spell_shape(shape: Shape) -> str:
    return "x".join("?" if dim is None else str(dim) for dim in shape)


def _shaped(shape: Shape, element: Type) -> str:
    return f"{spell_shape(shape)}x{element}" if shape else element.text


@dataclass(frozen=True, eq=False, repr=False)
class Scalar(Type):
    """An integer, index, float or packed low-precision type. `bits` is its storage width."""

    spelling: str
    bits: int

    def spell(self) -> str:
        return self.spelling

    @cached_property
    def _element(self) -> "Scalar":
        return self

    @cached_property
    def bytes(self) -> int:
        return self.bits // 8

    @cached_property
    def is_integer(self) -> bool:
        """Whether the type is `iN`, `siN` or `uiN`. `index` is none of these."""
        return self.spelling[0] in "isu" and self.spelling != "index"

    @cached_property
    def is_signless(self) -> bool:
        return self.is_integer and self.spelling[0] == "i"

    @property
    def is_signed(self) -> bool:
        return self.spelling[0] == "s"

    @cached_property
    def is_unsigned(self) -> bool:
        return self.spelling[0] == "u"

    @cached_property
    def is_float(self) -> bool:
        """Whether the type is a float of MLIR; the `!pto.` ones are only low-precision."""
        return self.spelling[0] in "fbt"

    @property
    def is_low_precision(self) -> bool:
        return self.spelling.startswith(("f8", "!pto."))


_FLOAT_BITS = {
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "f64": 64,
    **dict.fromkeys(["f8E4M3", "f8E4M3FN", "f8E4M3FNUZ", "f8E4M3B11FNUZ"], 8),
    **dict.fromkeys(["f8E5M2", "f8E5M2FNUZ"], 8),
    **dict.fromkeys(["!pto.hif8", "!pto.f8E8M0", "!pto.f4E1M2x2", "!pto.f4E2M1x2"], 8),
    "!pto.hif8x2": 16,
    "!pto.bf16x2": 32,
}
SCALAR_NAMES = (
    "index",
    *_FLOAT_BITS,
    *(s + w for s in ("i", "si", "ui") for w in ("8", "16", "32", "64")),
    "i1",
)
_INTEGER_NAME = re.compile(r"[su]?i([1-9]\d{0,3})")


def is_scalar_name(name: str) -> bool:
    return name == "index" or name in _FLOAT_BITS or bool(_INTEGER_NAME.fullmatch(name))


@cache
def scalar(name: str) -> Scalar:
    if width := _INTEGER_NAME.fullmatch(name):
        return Scalar(name, int(width[1]))
    return Scalar(name, 64 if name == "index" else _FLOAT_BITS[name])


INDEX, I1, I8, I16, I32, I64 = map(scalar, ["index", "i1", "i8", "i16", "i32", "i64"])
F16, BF16, F32, F64 = map(scalar, ["f16", "bf16", "f32", "f64"])


@dataclass(frozen=True, eq=False, repr=False)
class Handle(Type):
    """A type with nothing to look inside."""

    spelling: str

    def spell(self) -> str:
        return self.spelling


ALIGN = Handle("!pto.align")
QUEUE = Handle("!pto.pipe")
ASYNC_EVENT = Handle("!pto.async_event")
ASYNC_SESSION = Handle("!pto.async_session")
PREFETCH_CONTEXT = Handle("!pto.prefetch_async_context")
DMA_SESSIONS = {by: Handle(f"!pto.dma_session<{by}>") for by in ("sdma", "urma", "rdma")}
NONE = Handle("none")
HANDLES = (ALIGN, QUEUE, ASYNC_EVENT, ASYNC_SESSION, PREFETCH_CONTEXT, NONE)


@dataclass(frozen=True, eq=False, repr=False)
class FunctionType(Type):
    inputs: tuple[Type, ...]
    outputs: tuple[Type, ...]

    def spell(self) -> str:
        return f"({', '.join(map(str, self.inputs))}) -> {spell_results(self.outputs)}"


def spell_results(types: tuple[Type, ...]) -> str:
    """The result types as they are written after `->`, where one type needs no parentheses."""
    listed = ", ".join(map(str, types))
    return listed if len(types) == 1 and not isinstance(types[0], FunctionType) else f"({listed})"


@dataclass(frozen=True, eq=False, repr=False)
class ShapedType(Type):
    """A type written `keyword<4x?xf32>`."""

    keyword: ClassVar[str]
    shape: Shape
    element: Type

    def spell(self) -> str:
        return f"{self.keyword}<{_shaped(self.shape, self.element)}>"

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> int | None:
        """The number of elements, where all extents are static."""
        static = [dim for dim in self.shape if dim is not None]
        return prod(static) if len(static) == self.rank else None


class VectorType(ShapedType):
    keyword = "vector"


class TensorType(ShapedType):
    keyword = "tensor"


class TileValueType(ShapedType):
    keyword = "!pto.tile"


class LocalArrayType(ShapedType):
    keyword = "!pto.local_array"


class ViewType(ShapedType):
    """A strided window on global memory."""


class TensorViewType(ViewType):
    keyword = "!pto.tensor_view"


class PartitionViewType(ViewType):
    keyword = "!pto.partition_tensor_view"


@dataclass(frozen=True, eq=False, repr=False)
class MemRefType(ShapedType):
    keyword = "memref"
    layout: Attr | None = None
    memory: Attr | None = None

    def spell(self) -> str:
        extras = "".join(f", {extra}" for extra in (self.layout, self.memory) if extra)
        return f"memref<{_shaped(self.shape, self.element)}{extras.removesuffix(' : i64')}>"

    @property
    def space(self) -> Space | None:
        """The memory that it names, by `#pto.address_space` or by number."""
        named = self.memory.plain if self.memory else None
        if isinstance(named, int):
            return list(Space)[named] if 0 <= named < len(Space) else None
        return Space(named) if isinstance(named, str) and named in list(Space) else None


@dataclass(frozen=True, eq=False, repr=False)
class PointerType(Type):
    element: Type
    space: Space = Space.GM

    def spell(self) -> str:
        return f"!pto.ptr<{self.element}, {self.space.hardware_name}>"


ROW_MAJOR, COL_MAJOR, NONE_BOX = "row_major", "col_major", "none_box"
PAD_VALUES = ("null", "zero", "max", "min")  # by the number after `pad=`
COMPACT_MODES = ("null", "normal", "row_plus_one")  # by the number after `compact=`
TILE_DEFAULTS = {"blayout": ROW_MAJOR, "slayout": NONE_BOX, "fractal": 512, "pad": 0, "compact": 0}


@dataclass(frozen=True, eq=False, repr=False)
class TileType(Type):
    """`!pto.tile_buf`: a 2-D buffer on the chip, of which the top left `valid` part holds data.

    `blayout` orders the fractal boxes (or, with no boxes, the elements), and `slayout` orders
    the elements inside a box.
    """

    space: Space
    shape: tuple[int, int]
    element: Type
    valid: tuple[Dim, Dim]
    blayout: str = ROW_MAJOR
    slayout: str = NONE_BOX
    fractal: int = 512
    pad: int = 0
    compact: int = 0

    def spell(self) -> str:
        parts = [self.space.value, _shaped(self.shape, self.element)]
        if self.valid != self.shape:
            parts.append(f"valid={spell_shape(self.valid)}")
        for key, default in TILE_DEFAULTS.items():
            if getattr(self, key) != default:
                parts.append(f"{key}={getattr(self, key)}")
        return f"!pto.tile_buf<{', '.join(parts)}>"

    def spell_long(self) -> str:
        """The spelling that names every parameter, as PyPTO writes it."""
        v_row, v_col = (spell_shape((dim,)) for dim in self.valid)
        return (
            f"!pto.tile_buf<loc={self.space}, dtype={self.element}, rows={self.rows}, "
            f"cols={self.cols}, v_row={v_row}, v_col={v_col}, blayout={self.blayout}, "
            f"slayout={self.slayout}, fractal={self.fractal}, pad={self.pad}"
            f"{f', compact={self.compact}' if self.compact else ''}>"
        )

    @property
    def rows(self) -> int:
        return self.shape[0]

    @property
    def cols(self) -> int:
        return self.shape[1]

    @cached_property
    def layout(self) -> str:
        """The layout's name: `ND` or `DN`, or with boxes their order and that within, as `NZ`."""
        return LAYOUT_NAMES[self.blayout, self.slayout]

    @cached_property
    def box(self) -> tuple[int, int]:
        """The rows and columns of one fractal box."""
        if self.slayout == NONE_BOX:
            return 1, 1
        if self.fractal == 1024:
            return FRACTAL_ROWS, FRACTAL_ROWS
        across = 2 if self.fractal == 32 else BLOCK_BYTES // max(element_of(self).bytes, 1)
        return (FRACTAL_ROWS, across) if self.slayout == ROW_MAJOR else (across, FRACTAL_ROWS)

    @property
    def packed_axis(self) -> int:
        """The axis along which elements are neighbours in memory."""
        return int((self.blayout if self.slayout == NONE_BOX else self.slayout) == ROW_MAJOR)

    @cached_property
    def bytes(self) -> int:
        return self.rows * self.cols * element_of(self).bytes

    @cached_property
    def strides(self) -> tuple[int, int]:
        """The distances in elements between rows and between columns, at the corners of boxes."""
        (box_rows, box_cols), spare = self.box, COMPACT_MODES[self.compact] == "row_plus_one"
        is_by_rows = self.blayout == ROW_MAJOR
        return (self.cols + spare, box_rows) if is_by_rows else (box_cols, self.rows + spare)


@dataclass(frozen=True, eq=False, repr=False)
class Fp4ValueTileType(TileType):
    """An FP4 tile whose sizes count values, where others count the bytes that hold a pair each.

    It is spelled as any tile. `compiler.analysis.fp4_units` finds the ones that are meant so.
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fp4ValueTileType) and self.text == other.text

    __hash__ = TileType.__hash__

    @classmethod
    def like(cls, tile: TileType) -> Self:
        return cls(**{field.name: getattr(tile, field.name) for field in fields(tile)})

    def pairs_in(self, extents: tuple[_Extent, _Extent]) -> tuple[_Extent, _Extent]:
        """Rows and columns of values, as those of the bytes that hold them."""
        rows, cols = extents
        if self.packed_axis:
            return rows, cols and (cols + 1) // 2
        return rows and (rows + 1) // 2, cols

    @cached_property
    def in_pairs(self) -> TileType:
        """The same memory, as a tile that counts pairs."""
        settings = {key: getattr(self, key) for key in TILE_DEFAULTS}
        shape, valid = self.pairs_in(self.shape), self.pairs_in(self.valid)
        return TileType(self.space, shape, self.element, valid, **settings)

    @cached_property
    def bytes(self) -> int:
        return self.in_pairs.bytes


@dataclass(frozen=True, eq=False, repr=False)
class ConvTileType(TileType):
    """`!pto.conv_tile_buf`: a feature map or filter of up to six dimensions.

    To all that deals in memory it is a tile whose rows are the runs of its last dimension.
    """

    extents: tuple[int, ...] = ()
    conv_layout: str = ""

    @classmethod
    def of(cls, space: Space, extents: tuple[int, ...], element: Type, layout: str) -> Self:
        shape = prod(extents[:-1]), extents[-1]
        return cls(space, shape, element, shape, extents=extents, conv_layout=layout)

    def spell(self) -> str:
        shaped, layout = _shaped(self.extents, self.element), self.conv_layout
        return f"!pto.conv_tile_buf<{self.space}, {shaped}, layout=#pto.conv_layout<{layout}>>"

    def spell_long(self) -> str:
        return self.text


LAYOUT_NAMES = {
    (ROW_MAJOR, NONE_BOX): "ND",
    (COL_MAJOR, NONE_BOX): "DN",
    (COL_MAJOR, ROW_MAJOR): "NZ",
    (ROW_MAJOR, COL_MAJOR): "ZN",
    (ROW_MAJOR, ROW_MAJOR): "ZZ",
    (COL_MAJOR, COL_MAJOR): "NN",
}


@dataclass(frozen=True, eq=False, repr=False)
class MultiTileType(Type):
    slot: TileType
    count: int

    def spell(self) -> str:
        return f"!pto.multi_tile_buf<{self.slot}, count={self.count}>"


@dataclass(frozen=True, eq=False, repr=False)
class EventIdArrayType(Type):
    size: int

    def spell(self) -> str:
        return f"!pto.eventid_array<{self.size}>"


@dataclass(frozen=True, eq=False, repr=False)
class StructType(Type):
    fields: tuple[Type, ...]

    def spell(self) -> str:
        return f"!pto.struct<{', '.join(map(str, self.fields))}>"


@dataclass(frozen=True, eq=False, repr=False)
class RegisterType(Type):
    """`!pto.vreg`: one 256-byte vector register."""

    lanes: int
    element: Scalar

    def spell(self) -> str:
        return f"!pto.vreg<{self.lanes}x{self.element}>"


@dataclass(frozen=True, eq=False, repr=False)
class MaskType(Type):
    """`!pto.mask`: one predicate register, read as lanes of `bits` bits."""

    bits: int

    def spell(self) -> str:
        return f"!pto.mask<b{self.bits}>"


@dataclass(frozen=True, eq=False, repr=False)
class VmiLayout(Attr):
    """How the lanes of a logical vector are spread over registers."""

    kind: str  # contiguous, deinterleaved, block_deinterleaved or num_groups
    factor: int = 1
    slots: int = 0
    lane_stride: int = 1

    def spell(self) -> str:
        parts = [self.kind if self.kind == "contiguous" else f"{self.kind} = {self.factor}"]
        if self.slots:
            parts.append(f"slots = {self.slots}")
        if self.lane_stride != 1:
            parts.append(f"lane_stride = {self.lane_stride}")
        return f"#pto.vmi.layout<{', '.join(parts)}>"


@dataclass(frozen=True, eq=False, repr=False)
class VmiVectorType(Type):
    """`!pto.vmi.vreg`: a logical vector of any length."""

    lanes: int
    element: Scalar
    layout: VmiLayout | None = None

    def spell(self) -> str:
        layout = f", {self.layout}" if self.layout else ""
        return f"!pto.vmi.vreg<{self.lanes}x{self.element}{layout}>"


@dataclass(frozen=True, eq=False, repr=False)
class VmiMaskType(Type):
    """`!pto.vmi.mask`: a logical mask. `bits` is None for `pred`, whose granularity is open."""

    lanes: int
    bits: int | None = None
    layout: VmiLayout | None = None

    def spell(self) -> str:
        layout = f", {self.layout}" if self.layout else ""
        return f"!pto.vmi.mask<{self.lanes}x{f'b{self.bits}' if self.bits else 'pred'}{layout}>"


def element_of(type: Type) -> Scalar:
    """The scalar that a type holds or points to; a scalar is its own element.

    A type with no such element gives one of zero bits, which no rule accepts.
    """
    return type._element


def narrowed(found: Attr, cls: type[A]) -> A:
    """A type or attribute as the class that its op's declaration promises."""
    assert isinstance(found, cls), f"{found} is no {cls.__name__}"
    return found


def shape_of(type: Type) -> Shape:
    """The extents of a tile, view, memref or other shaped type."""
    return type.shape if isinstance(type, TileType) else narrowed(type, ShapedType).shape


def rank_of(type: Type) -> int:
    return len(shape_of(type))


def lane_count(type: Type) -> int:
    """The lanes of a register, or of a VMI vector or mask."""
    return type.lanes if isinstance(type, RegisterType) else as_vmi(type).lanes


def as_vmi(type: Type) -> VmiVectorType | VmiMaskType:
    return type if isinstance(type, VmiMaskType) else narrowed(type, VmiVectorType)


def item_type_of(type: Type) -> Type:
    """What a type directly holds or points to. Unlike `element_of`, this may be a vector."""
    if isinstance(type, TileType | PointerType | RegisterType | VmiVectorType):
        return type.element
    return narrowed(type, ShapedType).element


def space_of(type: Type) -> Space | None:
    """The memory that a tile, pointer, memref or view stands in."""
    return type._space


def known_space_of(type: Type) -> Space:
    """As `space_of`, for a type that is sure to name its memory."""
    space = space_of(type)
    assert space, f"{type} names no memory"
    return space


def is_passable(type: Type) -> bool:
    """Whether a launch can pass a value of this type: a number, or global memory."""
    is_global = space_of(type) is Space.GM or (isinstance(type, MemRefType) and not type.memory)
    return is_global or isinstance(type, Scalar)
