"""Sections that run on one kind of core, and regions of fused tile ops."""

from compiler.chip import CoreKind
from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.flow import InThreads, Once
from compiler.dialect.kinds import ANY
from compiler.dialect.properties import INT32
from compiler.dialect.rules import (
    NON_NEGATIVE,
    attribute_in,
    directly_inside,
    function_has,
    in_function,
)
from compiler.dialect.site import Fault, Faults, Place, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.standard.rules import passes, takes

_DIMENSIONS = ("dimX", "dimY", "dimZ")


def _outside_thread_code(op: Site) -> Faults:
    if op.context.inside(op.name):
        place = f"another `{op.name}`"
    elif function_has(op, SIMT_ENTRY):
        place = "a `pto.simt_entry` function"
    else:
        return
    yield Fault("misplaced-op", f"`{op.name}` stands in {place}, but threads cannot launch threads")


def _yields_its_results(place: Place) -> Faults:
    body = next(iter(place.regions[0]), None)
    if not body or not body.ops or body.ops[-1].op.name != "pto.yield":
        yield Fault("invalid-region", "the body of `pto.fusion_region` must end with `pto.yield`")
        return
    yield from takes(body, (), "the body of `pto.fusion_region`")
    last = body.ops[-1]
    for fault in passes(last.op, "values", types_of(place.op.results), "the region gives"):
        yield Fault(fault.code, fault.message, see=(last, "the body ends here"))


REGIONS = TILE_LEVEL.family("Sections and regions")
SECTION = REGIONS.family(
    regions=["body"], syntax="$body {attrs}", traits=Trait.SINGLE_BLOCK | Trait.NO_TERMINATOR
)
SECTION.op("section.cube", "Holds code that only the cube core runs.", flow=Once(CoreKind.CUBE))
SECTION.op(
    "section.vector", "Holds code that only the vector cores run.", flow=Once(CoreKind.VECTOR)
)
SECTION.op(
    "section.simt",
    "Runs its body once in each thread of an x by y by z grid.",
    flow=InThreads(),
    attributes=dict.fromkeys(_DIMENSIONS, INT32),
    syntax="<<<$dimX, $dimY, $dimZ>>> $body {attrs}",
    rules=[
        in_function,
        *(attribute_in(name, NON_NEGATIVE) for name in _DIMENSIONS),
        _outside_thread_code,
    ],
)

REGIONS.op(
    "fusion_region",
    "Groups tile ops whose loops are to be merged; its results are what the body yields.",
    flow=Once(),
    results={"outputs": ANY.variadic},
    regions=["body"],
    syntax="$body {attrs} : !outputs",
    traits=Trait.SINGLE_BLOCK | Trait.NO_TERMINATOR,  # its own rule names the one that it needs
    place_rules=[_yields_its_results],
)
REGIONS.op(
    "yield",
    "Ends a fusion region, and names the values that are used after it.",
    operands={"values": ANY.variadic},
    syntax="($values) {attrs} : (!values) -> ()",
    traits=Trait.TERMINATOR,
    rules=[directly_inside("pto.fusion_region")],
)
