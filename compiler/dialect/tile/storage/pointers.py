"""Pointer arithmetic, casts, and access to single elements."""

from compiler.chip import Pipe
from compiler.dialect.interfaces import integers
from compiler.dialect.interfaces.reaches import Element
from compiler.dialect.interfaces.views import Reinterprets, Slices
from compiler.dialect.kinds import ANY, BUFFER, I64, INDEX, INTEGER, MEMREF, POINTER, scalar_where
from compiler.dialect.rules import element_types, is_element_of, names_memory, same_type
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import TILE_LEVEL, Counterpart, Trait, dated, type_of
from compiler.dialect.types import (
    PointerType,
    Scalar,
    item_type_of,
    space_of,
)
from compiler.versions import added_in, removed_in

# Some release after 0.74 began to write the type of an offset; 0.77 is the first known to.
TYPED_OFFSETS = added_in("0.75")
SUPERSEDED = removed_in("0.64")  # by `pto.load`, `pto.store` and `pto.castptr`


def _cast_keeps_memory(op: Site) -> Faults:
    source, result = op["input"], op["result"].type
    if not isinstance(result, PointerType):
        if not isinstance(source.type, PointerType):
            message = f"{source} is {source.type}, but only a pointer can be cast to {result}"
            yield Fault("operand-type", message, "input")
        return

    if names_memory(source.type) and (space := space_of(source.type)) and space is not result.space:
        message = (
            f"{source} points into {space.hardware_name}, but the result into "
            f"{result.space.hardware_name}; a cast cannot change the memory"
        )
        yield Fault(
            "memory-space", message, "result", instead=PointerType(result.element, space).text
        )


ADDRESS = TILE_LEVEL.family("Pointers", traits=Trait.PURE)
ADDRESS.op(
    "addptr",
    "Moves a pointer forward by a number of elements, not bytes.",
    operands={"ptr": POINTER, "offset": INDEX},
    results={"result": POINTER},
    syntax=[
        "$ptr, $offset {attrs} : !ptr:short -> !result:short",
        dated(TYPED_OFFSETS, "$ptr, $offset {attrs} : !ptr:short, !offset -> !result:short"),
    ],
    infer=type_of("ptr"),
    rules=[same_type("ptr result")],
    view=Slices("ptr", "offset"),
    integer=lambda op: integers.offset_by(
        op.element("ptr").bytes if isinstance(item_type_of(op["ptr"].type), Scalar) else 0
    ),
)
ADDRESS.op(
    "castptr",
    "Converts between a byte address and a pointer, or retypes a pointer within its memory.",
    operands={"input": INTEGER | POINTER | MEMREF},
    results={"result": INTEGER | POINTER},
    syntax="$input {attrs} : !input -> !result",
    rules=[_cast_keeps_memory],
    view=Reinterprets("input"),
    integer=integers.SAME_ADDRESS,
)
ADDRESS.op(
    "ptrtoint",
    "Gives the byte address that a pointer holds.",
    operands={"ptr": POINTER},
    results={"result": I64},
    syntax="$ptr {attrs} : !ptr:short -> !result",
    view=Reinterprets("ptr"),
    integer=integers.SAME_ADDRESS,
    lifetime=SUPERSEDED,
    counterpart=Counterpart("pto.castptr", {"ptr": "input"}),
)
ADDRESS.op(
    "inttoptr",
    "Makes a pointer from a byte address, for scalar loads and stores.",
    operands={"addr": scalar_where("a 64-bit integer", lambda t: t.is_integer and t.bits == 64)},
    results={"result": POINTER},
    syntax="$addr {attrs} : !addr -> !result:short",
    rules=[element_types("result", "f16 bf16 f32 f64 int8 int16 int32 int64 fp8 hif8 fp4")],
    view=Reinterprets("addr"),
    integer=integers.SAME_ADDRESS,
    lifetime=SUPERSEDED,
    counterpart=Counterpart("pto.castptr", {"addr": "input"}),
)


def load_syntax(clauses: str = "") -> list[str]:
    head = f"$ptr[$offset]{clauses} {{attrs}} : !ptr"
    return [f"{head} -> !value", dated(TYPED_OFFSETS, f"{head}, !offset -> !value")]


def store_syntax(clauses: str = "") -> list[str]:
    head = f"$value, $ptr[$offset]{clauses} {{attrs}} : !ptr"
    return [f"{head}, !value", dated(TYPED_OFFSETS, f"{head}, !offset, !value")]


ELEMENT_ACCESS = TILE_LEVEL.family(
    "Pointers",
    pipe=Pipe.S,
    rules=[is_element_of("value", "ptr")],
    reaches={"ptr": Element("offset")},
)
ELEMENT_ACCESS.op(
    "load",
    "Reads the element that is `offset` elements after `ptr`.",
    operands={"ptr": BUFFER.read, "offset": INDEX},
    results={"value": ANY},
    syntax=load_syntax(),
    counterpart=Counterpart("pto.load_scalar"),
)
ELEMENT_ACCESS.op(
    "store",
    "Writes the element that is `offset` elements after `ptr`.",
    operands={"ptr": BUFFER.write, "offset": INDEX, "value": ANY},
    syntax=store_syntax(),
    counterpart=Counterpart("pto.store_scalar"),
)
ELEMENT_ACCESS.op(
    "load_scalar",
    "Reads the element at an offset from a pointer.",
    operands={"ptr": POINTER.read, "offset": INDEX},
    results={"value": ANY},
    syntax="$ptr[$offset] {attrs} : !ptr:short -> !value",
    lifetime=SUPERSEDED,
    counterpart=Counterpart("pto.load"),
)
ELEMENT_ACCESS.op(
    "store_scalar",
    "Writes one element at an offset from a pointer.",
    operands={"ptr": POINTER.write, "offset": INDEX, "value": ANY},
    syntax="$value, $ptr[$offset] {attrs} : !ptr:short, !value",
    lifetime=SUPERSEDED,
    counterpart=Counterpart("pto.store"),
)
