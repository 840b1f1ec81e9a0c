"""Modules, functions and calls."""

from compiler.chip import Pipe
from compiler.dialect import enums
from compiler.dialect import properties as p
from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.fields import OpLike, types_of
from compiler.dialect.interfaces.flow import Call
from compiler.dialect.kinds import ANY, instance_of
from compiler.dialect.rules import directly_inside
from compiler.dialect.site import Context, Fault, Faults, Place, Site, UnknownError
from compiler.dialect.spec import STANDARD_LEVEL, Trait
from compiler.dialect.standard.rules import passes, takes
from compiler.dialect.types import FunctionType
from compiler.wording import closest, did_you_mean, one_of

FUNCTIONS = STANDARD_LEVEL.family("Modules and functions")
KERNEL_MARKS = ("pto.kernel", "pto.entry", "pto.aicore", "hacc.entry")  # each marks a kernel
KERNEL_KIND = "pto.kernel_kind"
SIMT_ENTRY = "pto.simt_entry"
CAST = "builtin.unrealized_conversion_cast"
_VISIBILITY = p.choice("public private nested").optional
_FUNCTION = instance_of("a function", FunctionType)


def _dialect_attributes_only(op: Site) -> Faults:
    for name in op.attributes:
        if "." not in name and name not in op.spec.attributes:
            message = f"a module's attributes belong to a dialect, as in `pto.{name}`"
            yield Fault("attribute-value", message, name)


def _kernel_kind_is_known(op: Site) -> Faults:
    kind = op.attributes.get(KERNEL_KIND)
    if kind is not None and kind.plain not in list(enums.KERNEL_KIND.cases):
        wanted = one_of(map(enums.KERNEL_KIND.spell, enums.KERNEL_KIND.cases))
        yield Fault(
            "attribute-value", f"`{KERNEL_KIND}` is {kind}, but must be {wanted}", KERNEL_KIND
        )


FUNCTIONS.op(
    "builtin.module",
    "Holds functions and other modules, and the attributes that they share.",
    attributes={"sym_name": p.STRING.optional, "sym_visibility": _VISIBILITY},
    regions=["body"],
    syntax="[? ~symbol_name ?] ~attributes $body",
    traits=Trait.MODULE | Trait.ISOLATED | Trait.NO_TERMINATOR | Trait.SINGLE_BLOCK,
    rules=[_dialect_attributes_only, _kernel_kind_is_known],
)
FUNCTIONS.op(
    CAST,
    "Claims that values have other types. No back end can compile one that is left.",
    operands={"inputs": ANY.variadic},
    results={"outputs": ANY.variadic},
    syntax="[? $inputs : !inputs ?] to !outputs {attrs}",
    traits=Trait.PURE,
)


def _body_fits_signature(place: Place) -> Faults:
    op, blocks = place.op, place.regions[0]
    if blocks:
        yield from takes(blocks[0], signature_of(op).inputs, "the function's body")
    elif op.attr("sym_visibility") in (None, "public"):
        yield Fault("invalid-region", "a function without a body must be `private`")


def signature_of(function: Site | Context) -> FunctionType:
    signature = function.attr("function_type")
    if not isinstance(signature, FunctionType):  # reported on the function
        raise UnknownError
    return signature


def _returns_results(place: Place) -> Faults:
    function = place.op.context
    wanted = signature_of(function).outputs
    return passes(place.op, "operands", wanted, f"`@{function.attr('sym_name')}` returns")


def callee_of(place: Place, name: str = "callee") -> tuple[Place | None, list[Fault]]:
    """The function that an attribute names, or the fault that there is none."""
    symbol = place.op.attr(name)
    found = place.lookup(symbol)
    if found and found.op.spec.is_function:
        return found, []
    guess = closest(symbol, place.symbols())
    instead = SymbolAttr(guess).text if guess else None
    message = f"there is no function `@{symbol}` in this module{did_you_mean(instead)}"
    return None, [Fault("unknown-symbol", message, name, instead=instead)]


def _call_fits_callee(place: Place) -> Faults:
    callee, faults = callee_of(place)
    if callee:
        signature, name = signature_of(callee.op), f"`@{place.op.attr('callee')}`"
        faults = list(passes(place.op, "operands", signature.inputs, f"{name} takes"))
        faults = faults or list(passes(place.op, "results", signature.outputs, f"{name} returns"))
    for fault in faults:
        yield fault._replace(see=(callee, "the function is declared here") if callee else None)


def _indirect_call_fits(op: Site) -> Faults:
    written = FunctionType(types_of(op.all("operands")), types_of(op.results))
    if op["callee"].type != written:
        yield Fault(
            "operand-type", f"{op['callee']} is {op['callee'].type}, not {written}", "callee"
        )


FUNCTIONS.op(
    "func.func",
    "Defines a kernel or a helper; without a body, declares one.",
    attributes={
        "sym_name": p.STRING,
        "sym_visibility": _VISIBILITY,
        "function_type": p.attribute_of("a function type", FunctionType),
        "arg_attrs": p.ARRAY.optional,
        "res_attrs": p.ARRAY.optional,
    },
    regions=["body"],
    syntax=(
        "[? private @sym_visibility=private | public @sym_visibility=public"
        " | nested @sym_visibility=nested ?] ~symbol_name~signature ~attributes [? $body ?]"
    ),
    traits=Trait.FUNCTION | Trait.ISOLATED,
    rules=[directly_inside("builtin.module"), _kernel_kind_is_known],
    place_rules=[_body_fits_signature],
)
FUNCTIONS.op(
    "func.return",
    "Ends a function, and gives its results.",
    operands={"operands": ANY.variadic},
    syntax="{attrs} [? $operands : !operands ?]",
    traits=Trait.TERMINATOR | Trait.RETURNS,
    place_rules=[lambda place: directly_inside("func.func")(place.op), _returns_results],
)
FUNCTIONS.op(
    "func.call",
    "Calls a function of the same module.",
    flow=Call(),
    operands={"operands": ANY.variadic},
    results={"results": ANY.variadic},
    attributes={"callee": p.SYMBOL},
    syntax="$callee($operands) {attrs} : ~functional(operands, results)",
    place_rules=[_call_fits_callee],
)
FUNCTIONS.op(
    "func.constant",
    "Takes a function as a value.",
    results={"result": _FUNCTION},
    attributes={"value": p.SYMBOL},
    syntax="{attrs} $value : !result",
    traits=Trait.PURE,
    place_rules=[lambda place: callee_of(place, "value")[1]],
)
FUNCTIONS.op(
    "func.call_indirect",
    "Calls a function that is given as a value.",
    operands={"callee": _FUNCTION, "operands": ANY.variadic},
    results={"results": ANY.variadic},
    syntax="$callee($operands) {attrs} : ~callee_type(operands, results)",
    rules=[_indirect_call_fits],
)


# By the attributes with which generators mark a helper, the pipe that all its work runs on.
_HELPER_PIPES = {
    "pto.ptodsl.subkernel_helper": {"simd": Pipe.V, "simt": Pipe.V, "cube": Pipe.M},
    "pto.tileop.kind": {"vector": Pipe.V, "cube": Pipe.M},
}


def helper_pipe(function: OpLike) -> Pipe | None:
    marks = (pipes.get(str(function.attr(name))) for name, pipes in _HELPER_PIPES.items())
    return next(filter(None, marks), None)
