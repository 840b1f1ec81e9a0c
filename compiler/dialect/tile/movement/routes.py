"""Rules for the ops that carry data between memories: their routes, and the fixpipe on the way."""

from collections.abc import Mapping, Sequence

from compiler.chip import Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import I64, TILE
from compiler.dialect.properties import enum
from compiler.dialect.rules import describe, first_faults, forbids, given, in_space, unless
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.wording import one_of


def route(op: OpLike) -> tuple[Space, Space]:
    return op.tile("src").space, op.tile("dst").space


def routes(accepted: Mapping[tuple[Space, Space], Sequence[Rule]]) -> Rule:
    """The memories that `src` and `dst` may be in, with the rules of each such pair."""

    def rule(op: Site) -> Faults:
        source, target = route(op)
        if (source, target) in accepted:
            yield from first_faults(accepted[source, target], op)
        elif targets := [to for start, to in accepted if start is source]:
            message = f"{describe('dst', op['dst'])} is in {target}, but from {source}"
            yield Fault("memory-space", f"{message} `{op.name}` reaches {one_of(targets)}", "dst")
        else:
            yield from in_space("src", *dict.fromkeys(start for start, _ in accepted))(op)

    return rule


def only_on_route(name: str, source: Space, target: Space) -> Rule:
    reason = f"unless it goes from {source} to {target}"
    return unless(lambda op: route(op) == (source, target), forbids(name, reason))


def indexes_elements(op: OpLike) -> bool:
    """Whether each index names one element, not a row. Without `coalesce`, the shapes decide."""
    if op.has("coalesce"):
        return bool(op.attr("coalesce") == "elem")
    index, data = (t.shape if None in t.valid else t.valid for t in map(op.tile, ("idx", "src")))
    return index == data


# The fixpipe drains the accumulator, and can quantise and apply ReLU on the way.
FIXPIPE_OPERANDS = {"fp": TILE.optional.read, "pre_quant_scalar": I64.optional}
FIXPIPE_ATTRIBUTES = {"reluPreMode": enum(enums.RELU_PRE_MODE).defaults_to("no_relu")}


def from_acc(op: OpLike) -> bool:
    return op.tile("src").space is Space.ACC


def quantises(op: OpLike) -> bool:
    return op.has("fp") or op.has("pre_quant_scalar")


def applies_relu(op: OpLike) -> bool:
    return bool(op.attr("reluPreMode") != "no_relu")


def _fixpipe_drains_acc(op: Site) -> Faults:
    if (quantises(op) or applies_relu(op)) and (space := op.tile("src").space) is not Space.ACC:
        message = (
            f"{describe('src', op['src'])} is in {space}, but `{op.name}` can quantise "
            "or apply ReLU only to a tile in acc"
        )
        yield Fault("memory-space", message, "src")


FIXPIPE_RULES = (
    given("fp", forbids("pre_quant_scalar", "together with `fp`")),
    in_space("fp", Space.SCALING),
    _fixpipe_drains_acc,
)
