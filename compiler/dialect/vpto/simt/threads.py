"""SIMT threads: their launch, their coordinates, and how they exchange and keep values."""

from collections.abc import Iterable
from itertools import dropwhile, takewhile

from compiler.chip import Pipe
from compiler.dialect import types
from compiler.dialect.enums import SIGNEDNESS
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import ANY, I1, I32, I64, exactly, scalar_where
from compiler.dialect.properties import INT32, INT64, SYMBOL, enum
from compiler.dialect.rules import attribute_in, forbids, function_has, needs, same_type, when
from compiler.dialect.scalar.signatures import BEFORE_SCALAR_OPS, WITH_SCALAR_OPS
from compiler.dialect.site import Fault, Faults, Place, Site
from compiler.dialect.spec import VPTO_LEVEL, Counterpart, Trait
from compiler.dialect.standard.func import SIMT_ENTRY, callee_of, signature_of
from compiler.dialect.standard.rules import passes
from compiler.dialect.types import BF16, F16, F32, Scalar, Type, VectorType, narrowed
from compiler.rounding import ceil_div
from compiler.versions import added_in

SLOT_COUNT = 123  # 32-bit registers that outlive a SIMT function


def pair_of(element: Type) -> VectorType:
    return VectorType((2,), element)


def runs_per_thread(op: Site) -> bool:
    return function_has(op, SIMT_ENTRY) or op.context.inside("pto.section.simt") is not None


def inside_simt(op: Site) -> Faults:
    if not runs_per_thread(op):
        message = f"`{op.name}` belongs in a `{SIMT_ENTRY}` function or in `pto.section.simt`"
        yield Fault("misplaced-op", message)


SIGNEDNESS_CLAUSE = "[? $signedness:bare?]"
NO_SIGNEDNESS_ON_FLOATS = when(
    lambda op: not op.element("value").is_integer, forbids("signedness", "on floats")
)


def _launches_from_outside(op: Site) -> Faults:
    if function_has(op, SIMT_ENTRY):
        message = f"a `{SIMT_ENTRY}` function cannot launch threads; launch from its caller"
        yield Fault("misplaced-op", message)


def _launches_an_entry(place: Place) -> Faults:
    callee, faults = callee_of(place)
    if callee is None:
        yield from faults
        return
    signature, name = signature_of(callee.op), f"`@{place.op.attr('callee')}`"
    if not callee.op.has(SIMT_ENTRY):
        message = f"{name} lacks the attribute `{SIMT_ENTRY}`, so it cannot be launched"
        faults = [Fault("missing-attribute", message, "callee")]
    elif signature.outputs:
        message = f"{name} returns values, but a function that is launched returns none"
        faults = [Fault("operand-count", message, "callee")]
    else:
        faults = list(passes(place.op, "args", signature.inputs, f"{name} takes"))
    for fault in faults:
        yield fault._replace(see=(callee, "the function is declared here"))


THREADS = VPTO_LEVEL.family("SIMT threads")
THREADS.op(
    "simt_launch",
    "Runs a `pto.simt_entry` function on `dim_x` x `dim_y` x `dim_z` threads.",
    operands={"dim_x": I32, "dim_y": I32, "dim_z": I32, "args": ANY.variadic},
    attributes={"callee": SYMBOL},
    syntax="$callee<<<$dim_x, $dim_y, $dim_z>>> ($args) {attrs} : (!args) -> ()",
    pipe=Pipe.V,
    rules=[_launches_from_outside],
    place_rules=[_launches_an_entry],
)
THREADS.op(
    "store_vfsimt_info",
    "Sets the number of threads that the next call of a `pto.simt_entry` function starts.",
    operands={"dim_z": I32, "dim_y": I32, "dim_x": I32},
    syntax="$dim_z, $dim_y, $dim_x {attrs} : !*",
)

FENCE = THREADS.family(syntax="{attrs}", rules=[inside_simt])
FENCE.op("syncthreads", "Waits until all threads of the launch have come here.")
FENCE.op("threadfence", "Makes this thread's earlier writes visible everywhere before later ones.")
FENCE.op(
    "threadfence_block",
    "Makes this thread's earlier writes visible in its block before later ones.",
)

QUERY = THREADS.family(results={"result": I32}, syntax="{attrs} : !result", traits=Trait.PURE)
for _axis in "xyz":
    QUERY.op(f"get_tid_{_axis}", f"Gives this thread's position in its block, along {_axis}.")
    QUERY.op(f"get_block_dim_{_axis}", f"Gives the number of threads in a block, along {_axis}.")
    QUERY.op(f"get_block_idx_{_axis}", f"Gives this block's position in the grid, along {_axis}.")
    QUERY.op(f"get_grid_dim_{_axis}", f"Gives the number of blocks in the grid, along {_axis}.")
QUERY.op("get_veccoreid", "Gives the number of the vector core that runs this thread.")
QUERY.op("get_laneid", "Gives this thread's lane in its warp of 32.")
QUERY.op("get_lanemask_eq", "Gives a mask of this thread's own lane.")
QUERY.op("get_lanemask_lt", "Gives a mask of the lanes below this thread's.")
QUERY.op("get_lanemask_le", "Gives a mask of this thread's lane and those below it.")
QUERY.op("get_lanemask_gt", "Gives a mask of the lanes above this thread's.")
QUERY.op("get_lanemask_ge", "Gives a mask of this thread's lane and those above it.")
QUERY.op("get_clock32", "Reads the cycle counter, in 32 bits.", traits=Trait.PINNED)
QUERY.op(
    "get_clock64",
    "Reads the cycle counter, in 64 bits.",
    results={"result": I64},
    traits=Trait.PINNED,
)

# They talk to the lanes that are active at that point.
WARP = VPTO_LEVEL.family("SIMT warps", traits=Trait.PURE | Trait.PINNED)
VOTE = WARP.family(
    operands={"pred": I1}, results={"result": I1}, syntax="$pred {attrs} : !* -> !result"
)
VOTE.op("vote_all", "Tells whether `pred` holds in every active lane of the warp.")
VOTE.op("vote_any", "Tells whether `pred` holds in some active lane of the warp.")
VOTE.op("vote_uni", "Tells whether `pred` is the same in all active lanes of the warp.")
VOTE.op("vote_ballot", "Gives a mask of the lanes in which `pred` holds.", results={"result": I32})

_SHUFFLED = exactly(types.I32, types.I64, F16, F32, pair_of(F16))
SHUFFLE = WARP.family(
    results={"result": _SHUFFLED},
    attributes={"width": INT32.defaults_to(32), "bound": INT32.optional.during(added_in("0.71"))},
    rules=[
        same_type("value result"),
        attribute_in("width", (16, 32)),
        lambda op: attribute_in("bound", range(op.attr("width")))(op),
    ],
)
for _name, _control, _lane in [
    ("idx", "index", "lane `index`"),
    ("up", "offset", "the lane `offset` below this one"),
    ("down", "offset", "the lane `offset` above this one"),
    ("bfly", "mask", "the lane whose number is this one's xor `mask`"),
]:
    SHUFFLE.op(
        f"shuffle_{_name}",
        f"Reads `value` from {_lane}, within a group of `width` lanes. `bound` is the "
        f"{'first' if _name == 'up' else 'last'} lane of a group that can be read.",
        operands={"value": _SHUFFLED, _control: I32},
        syntax=f"$value, ${_control} {{attrs}} : !* -> !result",
    )


def _typed_reduction(op: OpLike) -> Counterpart:
    name = op.spec.name + ("i" if op.element("value").is_integer else "f")
    return Counterpart(name, {}, {"signedness": None} if name == "pto.redux_addi" else {})


_REDUCED = exactly(types.I32, F16, F32)
REDUCE = WARP.family(syntax="$value {attrs} : !* -> !result", rules=[same_type("value result")])
ANY_TYPE = REDUCE.family(
    operands={"value": _REDUCED},
    results={"result": _REDUCED},
    attributes={"signedness": enum(SIGNEDNESS).optional},
    syntax=f"$value{SIGNEDNESS_CLAUSE} {{attrs}} : !* -> !result",
    rules=[NO_SIGNEDNESS_ON_FLOATS],
    lifetime=BEFORE_SCALAR_OPS,
    counterpart=_typed_reduction,
)
ANY_TYPE.op("redux_add", "Sums `value` over the active lanes of the warp.")
EXTREMUM = ANY_TYPE.family(
    rules=[when(lambda op: op.element("value").is_integer, needs("signedness", "on integers"))]
)
EXTREMUM.op("redux_max", "Gives the largest `value` in the active lanes of the warp.")
EXTREMUM.op("redux_min", "Gives the smallest `value` in the active lanes of the warp.")

TYPED = REDUCE.family(
    lifetime=WITH_SCALAR_OPS, counterpart=lambda op: Counterpart(op.spec.name[:-1])
)
OF_INTEGERS = TYPED.family(operands={"value": I32}, results={"result": I32})
OF_INTEGERS.op("redux_addi", "Sums an integer over the active lanes of the warp.")
ORDERED = OF_INTEGERS.family(
    attributes={"signedness": enum(SIGNEDNESS)},
    syntax="$value $signedness:bare {attrs} : !* -> !result",
)
ORDERED.op("redux_maxi", "Gives the largest integer in the active lanes of the warp.")
ORDERED.op("redux_mini", "Gives the smallest integer in the active lanes of the warp.")
OF_FLOATS = TYPED.family(
    operands={"value": exactly(F16, F32)}, results={"result": exactly(F16, F32)}
)
OF_FLOATS.op("redux_addf", "Sums a float over the active lanes of the warp.")
OF_FLOATS.op("redux_maxf", "Gives the largest float in the active lanes of the warp.")
OF_FLOATS.op("redux_minf", "Gives the smallest float in the active lanes of the warp.")


def _slots(op: Site) -> range:
    """A slot holds 32 bits."""
    (value,) = (*op.operands, *op.results)
    first = op.number("slot")
    return range(first, first + ceil_div(narrowed(value.type, Scalar).bits, 32))


def _wide_values_take_a_pair(op: Site) -> Faults:
    slots = _slots(op)
    if len(slots) == 2 and (slots.start % 2 or slots.stop > SLOT_COUNT):
        message = f"a 64-bit value takes an even slot below {SLOT_COUNT - 1} and the next"
        yield Fault("attribute-value", f"{message}, but `slot` is {slots.start}", "slot")


def _leading_run(place: Place, ops: Iterable[Place]) -> list[Place]:
    return list(takewhile(lambda other: other.op.name == place.op.name, ops))


def _has_its_slots_in(place: Place, run: list[Place], where: str) -> Faults:
    if place not in run:
        yield Fault("misplaced-op", f"`{place.op.name}` ops stand together {where}")
        return
    for earlier in run[: run.index(place)]:
        if not earlier.op.faults and set(_slots(earlier.op)) & set(_slots(place.op)):
            message = f"slot {place.op.attr('slot')} overlaps that of an earlier `{place.op.name}`"
            yield Fault("attribute-value", message, "slot", see=(earlier, "it is taken here"))
            return


def _keeps_come_last(place: Place) -> Faults:
    ops = place.block.ops
    if not place.op.context.inside("pto.section.simt"):
        ops = ops[:-1] if ops[-1].op.name == "func.return" else ()
    backwards = dropwhile(lambda other: other.op.name == "pto.syncthreads", reversed(ops))
    where = "at the end of their function or section; only `pto.syncthreads` may follow"
    return _has_its_slots_in(place, _leading_run(place, backwards)[::-1], where)


def _resumes_come_first(place: Place) -> Faults:
    after_constants = dropwhile(lambda other: other.op.name.endswith(".constant"), place.block.ops)
    where = "at the start of their block; only constants may come before"
    return _has_its_slots_in(place, _leading_run(place, after_constants), where)


_KEPT = scalar_where(
    "an integer of up to 64 bits, f16, bf16 or f32",
    lambda type: (type.is_integer and type.bits <= 64) or type in (F16, BF16, F32),
)
SLOT = THREADS.family(
    attributes={"slot": INT64},
    rules=[inside_simt, attribute_in("slot", range(SLOT_COUNT)), _wide_values_take_a_pair],
)
SLOT.op(
    "keep",
    "Leaves a value of this thread in a register slot, for the next SIMT function to resume.",
    operands={"payload": _KEPT},
    syntax="$payload {attrs} : !*",
    place_rules=[_keeps_come_last],
)
SLOT.op(
    "resume",
    "Gives the value that this thread kept in a slot at the end of the last SIMT function.",
    results={"result": _KEPT},
    syntax="{attrs} : !result",
    place_rules=[_resumes_come_first],
)
