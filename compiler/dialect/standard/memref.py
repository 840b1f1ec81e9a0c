"""The few `memref` ops that PTO programs use."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from compiler.chip import Pipe
from compiler.dialect import properties as p
from compiler.dialect import types
from compiler.dialect.attributes import StridedLayout, dynamic_mark
from compiler.dialect.fields import Fields, V
from compiler.dialect.kinds import ANY, INDEX, MEMREF
from compiler.dialect.rules import (
    NON_NEGATIVE,
    agree,
    attribute_in,
    compatible,
    is_element_of,
    one_per_dimension,
    same_element,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import STANDARD_LEVEL, Trait
from compiler.dialect.standard.rules import element_type_of
from compiler.dialect.types import Dim, MemRefType, Shape
from compiler.wording import counted

_WINDOW_PARTS = ("offsets", "sizes", "strides")
_DYNAMIC = dynamic_mark(types.I64)  # in `static_offsets` and its like


def window_part(op: Fields[V], part: str) -> list[int | V]:
    """The `offsets`, `sizes` or `strides` of a window: each a number or an operand."""
    operands = iter(op.all(part))
    return [next(operands) if n == _DYNAMIC else n for n in op.attr(f"static_{part}")]


def _static(op: Site, part: str) -> Shape:
    return tuple(n if isinstance(n, int) else None for n in window_part(op, part))


def _times(left: Dim, right: Dim) -> Dim:
    if left == 0 or right == 0:
        return 0
    return None if left is None or right is None else left * right


def _layout(memref: MemRefType) -> StridedLayout | None:
    """None for a layout that is not written as strides."""
    if memref.layout:
        return memref.layout if isinstance(memref.layout, StridedLayout) else None
    strides: list[Dim] = [1]
    for extent in reversed(memref.shape):
        strides.insert(0, _times(extent, strides[0]))
    return StridedLayout(tuple(strides[1:]))


def _may_equal(first: MemRefType, second: MemRefType) -> bool:
    """Whether their extents, strides and offsets agree wherever both are static."""
    layouts = filter(None, (_layout(first), _layout(second)))
    numbers = [(layout.offset, *layout.strides) for layout in layouts]
    return compatible(first.shape, second.shape) and (len(numbers) < 2 or compatible(*numbers))


def _lists_hold(counts: Callable[[Site], Sequence[int]]) -> Rule:
    def rule(op: Site) -> Faults:
        for part, wanted in zip(_WINDOW_PARTS, counts(op), strict=True):
            numbers = op.attr(f"static_{part}")
            if numbers.count(_DYNAMIC) != len(op.all(part)):
                yield Fault("operand-count", f"`static_{part}` needs one mark for each operand")
            elif len(numbers) != wanted:
                message = f"`{part}` lists {counted(len(numbers), 'value')}, but needs {wanted}"
                yield Fault("operand-count", message)
            elif part != "strides" and any(_DYNAMIC < n < 0 for n in numbers):
                yield Fault("operand-value", f"`{part}` must hold no negative number")

    return rule


def _result_is_not(op: Site, wanted: MemRefType) -> Fault:
    message = f"the result is {op['result'].type}, but this window is {wanted}"
    return Fault("view-shape", message, "result", instead=wanted.text)


def _drops_only_unit_extents(whole: MemRefType, reduced: MemRefType) -> bool:
    whole_layout, layout = _layout(whole), _layout(reduced)
    if not whole_layout or not layout:
        return True
    kept = list(zip(reduced.shape, layout.strides, strict=True))
    for size, stride in zip(whole.shape, whole_layout.strides, strict=True):
        if kept and kept[0] == (size, stride):
            del kept[0]
        elif size != 1:
            return False
    return not kept and layout.offset == whole_layout.offset


def _subview_gives_result(op: Site) -> Faults:
    source = op.type_of("source", MemRefType)
    if not (outer := _layout(source)):
        return
    starts = [outer.offset, *map(_times, _static(op, "offsets"), outer.strides)]
    offset = None if None in starts else sum(filter(None, starts))
    strides = tuple(map(_times, _static(op, "strides"), outer.strides))
    wanted = replace(source, shape=_static(op, "sizes"), layout=StridedLayout(strides, offset))
    if not _drops_only_unit_extents(wanted, op.type_of("result", MemRefType)):
        yield _result_is_not(op, wanted)


def _reinterpretation_gives_result(op: Site) -> Faults:
    layout = StridedLayout(_static(op, "strides"), *_static(op, "offsets"))
    result = op.type_of("result", MemRefType)
    wanted = replace(result, shape=_static(op, "sizes"), layout=layout)
    if not _may_equal(wanted, result):
        yield _result_is_not(op, wanted)


def _cast_keeps_extents(op: Site) -> Faults:
    source, result = op["source"], op.type_of("result", MemRefType)
    if not _may_equal(op.type_of("source", MemRefType), result):
        message = f"{source} is {source.type}, but the result is {result}; a cast only adds or"
        yield Fault("view-shape", f"{message} removes `?`", "result")


def _sizes_fill_dynamic_extents(op: Site) -> Faults:
    result, count = op.type_of("result", MemRefType), len(op.all("sizes"))
    if (wanted := result.shape.count(None)) != count:
        message = f"{result} has {counted(wanted, 'dynamic extent')}, but `{op.name}` is given"
        yield Fault("operand-count", f"{message} {counted(count, 'size')}")


MEMREFS = STANDARD_LEVEL.family("Memrefs")
_ALIAS = MEMREFS.family(
    results={"result": MEMREF},
    traits=Trait.PURE,
    rules=[
        same_element("source result"),
        agree(
            "source result",
            "memory-space",
            "memory",
            lambda type: type.memory or "(none)",
            of=MemRefType,
        ),
    ],
)
_OFFSETS, _SIZES, _STRIDES = (f"~mixed({part}, static_{part})" for part in _WINDOW_PARTS)
_WINDOW = _ALIAS.family(
    operands={"source": MEMREF, **dict.fromkeys(_WINDOW_PARTS, INDEX.variadic)},
    attributes={f"static_{part}": p.integers(types.I64) for part in _WINDOW_PARTS},
)
_WINDOW.op(
    "memref.subview",
    "A strided window on a memref.",
    syntax=f"$source{_OFFSETS} {_SIZES} {_STRIDES} {{attrs}} : !source to !result",
    rules=[_lists_hold(lambda op: [len(op.shape("source"))] * 3), _subview_gives_result],
)
_WINDOW.op(
    "memref.reinterpret_cast",
    "Gives a memref's memory a new offset, shape and strides.",
    syntax=(
        f"$source to offset: {_OFFSETS}, sizes: {_SIZES}, strides: {_STRIDES} {{attrs}}"
        " : !source to !result"
    ),
    rules=[
        _lists_hold(lambda op: [1, *[len(op.shape("result"))] * 2]),
        _reinterpretation_gives_result,
    ],
)
_ALIAS.op(
    "memref.cast",
    "Makes a memref's extents more or less static.",
    operands={"source": MEMREF},
    syntax="$source {attrs} : !source to !result",
    rules=[_cast_keeps_extents],
)
for _name, _where in (("alloc", "heap"), ("alloca", "stack")):
    MEMREFS.op(
        f"memref.{_name}",
        f"Allocates a memref on the {_where}.",
        traits=Trait.ALLOCATES,
        operands={"sizes": INDEX.variadic, "symbols": INDEX.variadic},
        results={"result": MEMREF},
        attributes={"alignment": p.INT64.optional},
        syntax="($sizes)[?[$symbols]?] {attrs} : !result",
        rules=[attribute_in("alignment", NON_NEGATIVE), _sizes_fill_dynamic_extents],
    )


_ACCESS = MEMREFS.family(
    attributes={"nontemporal": p.BOOL.defaults_to(False, implied=True)},
    rules=[one_per_dimension("indices", "memref")],
)
_ACCESS.op(
    "memref.load",
    "Reads one element of a memref.",
    pipe=Pipe.S,
    operands={"memref": MEMREF.read, "indices": INDEX.variadic},
    results={"result": ANY},
    syntax="$memref[$indices] {attrs} : !memref",
    infer=element_type_of("memref"),
    rules=[is_element_of("result", "memref")],
)
_ACCESS.op(
    "memref.store",
    "Writes one element of a memref.",
    pipe=Pipe.S,
    operands={"value": ANY, "memref": MEMREF.write, "indices": INDEX.variadic},
    syntax="$value, $memref[$indices] {attrs} : !memref",
    rules=[is_element_of("value", "memref")],
)
MEMREFS.op(
    "memref.dim",
    "One extent of a memref.",
    operands={"source": MEMREF, "index": INDEX},
    results={"result": INDEX},
    syntax="{attrs} $source, $index : !source",
    traits=Trait.PURE,
)
