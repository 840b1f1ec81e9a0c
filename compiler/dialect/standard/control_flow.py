"""Loops, conditionals and branches: the `scf` and `cf` dialects."""

from collections.abc import Sequence
from itertools import islice

from compiler.dialect import properties as p
from compiler.dialect import types
from compiler.dialect.attributes import DenseAttr
from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.flow import CountedLoop, IfElse, Jump, Once, Switch, WhileLoop
from compiler.dialect.kinds import ANY, I1, INDEX, INTEGER, SIGNLESS
from compiler.dialect.rules import directly_inside, same_type
from compiler.dialect.site import Body, Fault, Faults, Place, Site
from compiler.dialect.spec import STANDARD_LEVEL, Trait
from compiler.dialect.standard.rules import passes, takes
from compiler.dialect.types import Type, item_type_of
from compiler.wording import counted

CONTROL_FLOW = STANDARD_LEVEL.family("Control flow")
_STRUCTURED = CONTROL_FLOW.family(results={"results": ANY.variadic})
_YIELDING = _STRUCTURED.family(
    traits=Trait.SINGLE_BLOCK | Trait.RECURSIVE_EFFECTS, implicit_terminator="scf.yield"
)
_TERMINATOR = CONTROL_FLOW.family(traits=Trait.TERMINATOR)


def _ends_with(
    block: Body, terminator: str, wanted: Sequence[Type], owner: Place, receiver: str
) -> Faults:
    last = block.ops[-1] if block.ops else None
    if last and last.op.name == terminator:
        for fault in passes(last.op, "operands", wanted, receiver):
            yield fault._replace(place=last, see=(owner, "the types are declared here"))
    elif wanted:
        message = f"{receiver} {counted(len(wanted), 'value')}, so this region needs `{terminator}`"
        yield Fault("missing-terminator", message)


def _regions_yield_results(place: Place) -> Faults:
    wanted = types_of(place.op.results)
    for blocks in place.regions:
        for block in blocks:
            if len(blocks) == 1 or (block.ops and block.ops[-1].op.name == "scf.yield"):
                yield from _ends_with(block, "scf.yield", wanted, place, f"`{place.op.name}` gives")
        if wanted and not blocks:
            yield Fault("invalid-region", f"`{place.op.name}` has results, so it needs an `else`")


def _has_body(place: Place) -> Faults:
    if not place.regions[0]:
        yield Fault("invalid-region", f"`{place.op.name}` needs a body")


def _no_arguments(place: Place) -> Faults:
    for blocks in place.regions:
        if blocks:
            yield from takes(blocks[0], (), "this region")


def _loop_carries(place: Place) -> Faults:
    op = place.op
    yield from passes(op, "inits", types_of(op.results), "the loop gives")
    yield from takes(place.regions[0][0], types_of([op["lower"], *op.all("inits")]), "the body")


def _while_carries(place: Place) -> Faults:
    inits, results = types_of(place.op.operands), types_of(place.op.results)
    if not all(blocks and blocks[0].ops for blocks in place.regions):
        yield Fault("invalid-region", "`scf.while` needs a condition region and a `do` region")
        return
    (before,), (after,) = place.regions
    yield from takes(before, inits, "the condition region")
    yield from takes(after, results, "the `do` region")
    if before.ops[-1].op.name != "scf.condition":
        yield Fault("missing-terminator", "the first region must end with `scf.condition`")
    else:
        yield from _ends_with(before, "scf.condition", results, place, "the loop gives")
    yield from _ends_with(after, "scf.yield", inits, place, "the loop carries")


def _one_region_per_case(place: Place) -> Faults:
    cases = place.op.attr("cases")
    if not len(set(cases)) == len(cases) == len(place.regions) - 1 or not all(place.regions):
        yield Fault("invalid-region", "each case needs a number and a region of its own")


def _one_value_per_case(op: Site) -> Faults:
    count, flag = len(op.attr("case_operand_segments")), op["flag"].type
    values = op.attribute("case_values", DenseAttr) if op.has("case_values") else None
    found = (values.type.count, item_type_of(values.type)) if values else (0, flag)
    if found != (count, flag):
        message = f"`case_values` must hold {counted(count, 'value')} of {flag}, one for each case"
        yield Fault("attribute-value", message)


def _branches_fit(place: Place) -> Faults:
    op = place.op
    groups = [op.all(name) for name, kind in op.spec.operands.items() if kind.most is None]
    sizes = [len(group) for group in groups]
    if op.name == "cf.switch":
        sizes[1:] = op.attr("case_operand_segments")
    if len(sizes) != len(place.successors) or min(sizes) < 0 or sum(sizes) != sum(map(len, groups)):
        yield Fault("operand-count", "each target block needs one group of operands")
        return
    values = (value for group in groups for value in group)
    for block, size in zip(place.successors, sizes, strict=True):
        yield from takes(block, types_of(islice(values, size)), "the target block")


_YIELDING.op(
    "scf.for",
    "Runs its body for each counter value from lower up to, but without, upper.",
    flow=CountedLoop(),
    operands={
        **dict.fromkeys(["lower", "upper", "step"], INDEX | SIGNLESS),
        "inits": ANY.variadic,
    },
    regions=["body"],
    syntax="~for_header $body {attrs}",
    rules=[same_type("lower upper step")],
    place_rules=[_has_body, _loop_carries, _regions_yield_results],
)
_YIELDING.op(
    "scf.if",
    "Runs one region if the condition holds, and otherwise the other.",
    flow=IfElse(),
    operands={"condition": I1},
    regions=["then", "otherwise"],
    syntax=(
        "$condition [? -> [= (!results) | ~results(results) =] ?]"
        " $then [? else $otherwise ?] {attrs}"
    ),
    place_rules=[_has_body, _no_arguments, _regions_yield_results],
)
_YIELDING.op(
    "scf.index_switch",
    "Runs the region whose case equals the value, or the default one.",
    flow=Switch("cases"),
    operands={"value": INDEX},
    attributes={"cases": p.integers(types.I64)},
    regions=["default", "cases*"],
    syntax="$value {attrs} [? -> !results ?]~switch_cases",
    place_rules=[_has_body, _one_region_per_case, _no_arguments, _regions_yield_results],
)
_STRUCTURED.op(
    "scf.while",
    "Runs its `do` region for as long as its first region says so.",
    flow=WhileLoop(),
    operands={"inits": ANY.variadic},
    regions=["before", "after"],
    syntax="~while_header $before do $after ~attributes",
    traits=Trait.SINGLE_BLOCK,
    place_rules=[_while_carries],
)
_STRUCTURED.op(
    "scf.execute_region",
    "Runs its region once; the region may hold several blocks.",
    flow=Once(),
    traits=Trait.RECURSIVE_EFFECTS,
    regions=["body"],
    syntax="[? -> ~results(results) ?] $body {attrs}",
    place_rules=[_has_body, _no_arguments, _regions_yield_results],
)

_YIELD_PARENTS = directly_inside(
    "scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.execute_region"
)
_TERMINATOR.op(
    "scf.yield",
    "Ends a region, and gives its values to the loop or conditional around it.",
    operands={"operands": ANY.variadic},
    syntax="{attrs} [? $operands : !operands ?]",
    place_rules=[lambda place: _YIELD_PARENTS(place.op)],
)
_TERMINATOR.op(
    "scf.condition",
    "Says whether a `while` loop goes on, and with which values.",
    operands={"condition": I1, "operands": ANY.variadic},
    syntax="($condition) {attrs} [? $operands : !operands ?]",
    rules=[directly_inside("scf.while")],
)

_BRANCH = _TERMINATOR.family(place_rules=[_branches_fit])
_BRANCH.op(
    "cf.br",
    "Jumps to a block.",
    flow=Jump(),
    operands={"operands": ANY.variadic},
    successors=["target"],
    syntax="~branch(operands, 0) {attrs}",
)
_BRANCH.op(
    "cf.cond_br",
    "Jumps to the first block if the condition holds, and otherwise to the second.",
    flow=Jump(),
    operands={"condition": I1, "true_operands": ANY.variadic, "false_operands": ANY.variadic},
    successors=["if_true", "if_false"],
    syntax="$condition, ~branch(true_operands, 0), ~branch(false_operands, 1) {attrs}",
)
_BRANCH.op(
    "cf.switch",
    "Jumps to the block whose case equals the flag, or to the default one.",
    flow=Jump("case_values"),
    operands={"flag": INTEGER, "default_operands": ANY.variadic, "case_operands": ANY.variadic},
    attributes={
        "case_values": p.attribute_of("dense integers", DenseAttr).optional,
        "case_operand_segments": p.integers(types.I32),
    },
    successors=["default", "cases*"],
    syntax="$flag : !flag, ~branch_table {attrs}",
    rules=[_one_value_per_case],
)
CONTROL_FLOW.op(
    "cf.assert",
    "Stops the program with a message unless the condition holds.",
    operands={"condition": I1},
    attributes={"msg": p.STRING},
    syntax="$condition, $msg {attrs}",
)
