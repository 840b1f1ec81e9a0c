"""The few `llvm` ops that PTO programs use."""

from compiler.dialect import properties as p
from compiler.dialect import types
from compiler.dialect.attributes import FloatAttr, IntAttr, dynamic_mark
from compiler.dialect.kinds import SIGNLESS, Kind, instance_of, scalar_where
from compiler.dialect.rules import is_element_of, same_type, when
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import STANDARD_LEVEL, Trait
from compiler.dialect.standard.rules import element_type_of
from compiler.dialect.types import Type, element_of

LLVM = STANDARD_LEVEL.family("LLVM")
_POINTER = Kind("an `!llvm.ptr`", lambda type: str(type).startswith("!llvm.ptr"))
_VECTOR = instance_of("a vector", types.VectorType)
_NUMBER = scalar_where("a number", lambda type: type != types.INDEX)
_VALUE = _NUMBER | _VECTOR | Kind("an `!llvm` type", lambda type: str(type).startswith("!llvm."))
_DYNAMIC = dynamic_mark(types.I32)  # in `rawConstantIndices`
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
    results={"result": _VALUE},
    syntax="[? volatile @volatile_ ?] $address {attrs} : !address -> !result",
)
_LLVM_ACCESS.op(
    "llvm.store",
    "Writes a value through a pointer.",
    operands={"value": _VALUE, "address": _POINTER.write},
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


def _marks_each_index(op: Site) -> Faults:
    if op.attr("rawConstantIndices").count(_DYNAMIC) != len(op.all("indices")):
        yield Fault("operand-count", "`rawConstantIndices` needs one mark for each operand")


_PURE = LLVM.family(results={"result": _VALUE}, traits=Trait.PURE)
_PURE.op(
    "llvm.getelementptr",
    "The address of an element, counted from a pointer.",
    operands={"base": _POINTER, "indices": SIGNLESS.variadic},
    results={"result": _POINTER},
    rules=[_marks_each_index],
    attributes={"rawConstantIndices": p.integers(types.I32), "inbounds": p.FLAG, **_ELEMENT_TYPE},
    syntax=(
        "[? inbounds @inbounds ?] $base~mixed(indices, rawConstantIndices) {attrs}"
        " : ~functional(base, indices, result), ~type(elem_type)"
    ),
)
_CAST = _PURE.family(syntax="$input {attrs} : !input to !result")
_CAST.op(
    "llvm.bitcast",
    "Reads the same bits as another type.",
    operands={"input": _VALUE},
    rules=[
        when(
            lambda op: any(_POINTER.accepts(op[name].type) for name in ("input", "result")),
            same_type("input result"),
        )
    ],
)
for _name, _input, _result, _doc in (
    ("inttoptr", SIGNLESS, _POINTER, "Turns an address into a pointer."),
    ("ptrtoint", _POINTER, SIGNLESS, "Turns a pointer into its address."),
    ("addrspacecast", _POINTER, _POINTER, "Moves a pointer to another address space."),
):
    _CAST.op(f"llvm.{_name}", _doc, operands={"input": _input}, results={"result": _result})
_PURE.op(
    "llvm.extractelement",
    "Takes one element of a short vector.",
    operands={"vector": _VECTOR, "position": SIGNLESS},
    syntax="$vector[$position : !position] {attrs} : !vector",
    infer=element_type_of("vector"),
    rules=[is_element_of("result", "vector")],
)
_PURE.op(
    "llvm.insertelement",
    "Replaces one element of a short vector.",
    operands={"vector": _VECTOR, "value": _VALUE, "position": SIGNLESS},
    syntax="$value, $vector[$position : !position] {attrs} : !vector=result",
    rules=[is_element_of("value", "vector"), same_type("vector result")],
)
_PURE.op("llvm.mlir.undef", "A value whose bits do not matter.", syntax="{attrs} : !result")


def _constant_fits(op: Site) -> Faults:
    value, result = op.attributes["value"], op["result"].type
    if isinstance(value, IntAttr) and not SIGNLESS.accepts(result):
        yield Fault(
            "operand-type", f"the value is an integer, but the result is {result}", "result"
        )
    elif isinstance(value, FloatAttr) and element_of(result).bits != value.type.bits:
        message = f"the value has {value.type.bits} bits, but the result is {result}"
        yield Fault("operand-type", message, "result")


_PURE.op(
    "llvm.mlir.constant",
    "A constant.",
    attributes={"value": p.ANY_ATTRIBUTE},
    syntax="(~typed(value)) {attrs} : !result",
    rules=[_constant_fits],
)
