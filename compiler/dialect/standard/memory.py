"""The few `memref` and `llvm` ops that PTO programs use."""

from compiler.dialect import properties as p
from compiler.dialect import types
from compiler.dialect.kinds import ANY, INDEX, MEMREF, SIGNLESS, Kind, instance_of
from compiler.dialect.rules import same_element
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import STANDARD_LEVEL, Trait
from compiler.dialect.types import Type

MEMREFS = STANDARD_LEVEL.family("Memrefs")
_ALIAS = MEMREFS.family(
    results={"result": MEMREF}, traits=Trait.PURE, rules=[same_element("source result")]
)
_WINDOW_PARTS = ("offsets", "sizes", "strides")
_OFFSETS, _SIZES, _STRIDES = (f"~mixed({part}, static_{part})" for part in _WINDOW_PARTS)
_WINDOW = _ALIAS.family(
    operands={"source": MEMREF, **dict.fromkeys(_WINDOW_PARTS, INDEX.variadic)},
    attributes={f"static_{part}": p.integers(types.I64) for part in _WINDOW_PARTS},
)
_WINDOW.op(
    "memref.subview",
    "A strided window on a memref.",
    syntax=f"$source{_OFFSETS} {_SIZES} {_STRIDES} {{attrs}} : !source to !result",
)
_WINDOW.op(
    "memref.reinterpret_cast",
    "Gives a memref's memory a new offset, shape and strides.",
    syntax=(
        f"$source to offset: {_OFFSETS}, sizes: {_SIZES}, strides: {_STRIDES} {{attrs}}"
        " : !source to !result"
    ),
)
_ALIAS.op(
    "memref.cast",
    "Makes a memref's extents more or less static.",
    operands={"source": MEMREF},
    syntax="$source {attrs} : !source to !result",
)
for _name, _where in (("alloc", "heap"), ("alloca", "stack")):
    MEMREFS.op(
        f"memref.{_name}",
        f"Allocates a memref on the {_where}.",
        operands={"sizes": INDEX.variadic, "symbols": INDEX.variadic},
        results={"result": MEMREF},
        attributes={"alignment": p.INT64.optional},
        syntax="($sizes)[?[$symbols]?] {attrs} : !result",
    )


def _one_index_per_dimension(op: Site) -> Faults:
    rank, count = op["memref"].type.rank, len(op.all("indices"))
    if rank != count:
        yield Fault(
            "operand-count", f"{op['memref']} has rank {rank}, but {count} indices are given"
        )


_ACCESS = MEMREFS.family(
    attributes={"nontemporal": p.BOOL.defaults_to(False, implied=True)},
    rules=[_one_index_per_dimension],
)
_ACCESS.op(
    "memref.load",
    "Reads one element of a memref.",
    operands={"memref": MEMREF.read, "indices": INDEX.variadic},
    results={"result": ANY},
    syntax="$memref[$indices] {attrs} : !memref",
    infer=lambda operands, _: [types.element_of(operands["memref"][0])],
)
_ACCESS.op(
    "memref.store",
    "Writes one element of a memref.",
    operands={"value": ANY, "memref": MEMREF.write, "indices": INDEX.variadic},
    syntax="$value, $memref[$indices] {attrs} : !memref",
    rules=[same_element("memref value")],
)
MEMREFS.op(
    "memref.dim",
    "One extent of a memref.",
    operands={"source": MEMREF, "index": INDEX},
    results={"result": INDEX},
    syntax="{attrs} $source, $index : !source",
    traits=Trait.PURE,
)

LLVM = STANDARD_LEVEL.family("LLVM")
_POINTER = Kind("an `!llvm.ptr`", lambda type: str(type).startswith("!llvm.ptr"))
_VECTOR = instance_of("a vector", types.VectorType)
_ELEMENT_TYPE = {"elem_type": p.attribute_of("a type", Type)}
_LLVM_ACCESS = LLVM.family(
    attributes={
        "alignment": p.INT64.optional,
        "ordering": p.INT64.defaults_to(0),
        "volatile_": p.FLAG,
    }
)
_LLVM_ACCESS.op(
    "llvm.load",
    "Reads a value through a pointer.",
    operands={"address": _POINTER.read},
    results={"result": ANY},
    syntax="[? volatile @volatile_ ?] $address {attrs} : !address -> !result",
)
_LLVM_ACCESS.op(
    "llvm.store",
    "Writes a value through a pointer.",
    operands={"value": ANY, "address": _POINTER.write},
    syntax="[? volatile @volatile_ ?] $value, $address {attrs} : !*",
)
LLVM.op(
    "llvm.alloca",
    "Reserves room for some values on the stack.",
    operands={"count": SIGNLESS},
    results={"result": _POINTER},
    attributes={"alignment": p.INT64.optional, **_ELEMENT_TYPE},
    syntax="$count x ~type(elem_type) {attrs} : ~functional(count, result)",
)

_PURE = LLVM.family(results={"result": ANY}, traits=Trait.PURE)
_PURE.op(
    "llvm.getelementptr",
    "The address of an element, counted from a pointer.",
    operands={"base": _POINTER, "indices": SIGNLESS.variadic},
    attributes={"rawConstantIndices": p.integers(types.I32), "inbounds": p.FLAG, **_ELEMENT_TYPE},
    syntax=(
        "[? inbounds @inbounds ?] $base~mixed(indices, rawConstantIndices) {attrs}"
        " : ~functional(base, indices, result), ~type(elem_type)"
    ),
)
for _name, _kind, _doc in (
    ("bitcast", ANY, "Reads the same bits as another type."),
    ("inttoptr", SIGNLESS, "Turns an address into a pointer."),
    ("ptrtoint", _POINTER, "Turns a pointer into its address."),
    ("addrspacecast", _POINTER, "Moves a pointer to another address space."),
):
    _PURE.op(
        f"llvm.{_name}",
        _doc,
        operands={"input": _kind},
        syntax="$input {attrs} : !input to !result",
    )
_PURE.op(
    "llvm.extractelement",
    "Takes one element of a short vector.",
    operands={"vector": _VECTOR, "position": SIGNLESS},
    syntax="$vector[$position : !position] {attrs} : !vector",
    infer=lambda operands, _: [types.element_of(operands["vector"][0])],
)
_PURE.op(
    "llvm.insertelement",
    "Replaces one element of a short vector.",
    operands={"vector": _VECTOR, "value": ANY, "position": SIGNLESS},
    syntax="$value, $vector[$position : !position] {attrs} : !vector=result",
    rules=[same_element("vector value")],
)
_PURE.op("llvm.mlir.undef", "A value whose bits do not matter.", syntax="{attrs} : !result")
_PURE.op(
    "llvm.mlir.constant",
    "A constant.",
    attributes={"value": p.ANY_ATTRIBUTE},
    syntax="(~typed(value)) {attrs} : !result",
)
