"""Rules for the ops that carry data between tiles: routes, layouts and changes of element type."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from compiler.chip import Space
from compiler.dialect import enums
from compiler.dialect.fields import Fields
from compiler.dialect.kinds import I64, TILE
from compiler.dialect.properties import enum
from compiler.dialect.rules import (
    Elements,
    describe,
    each,
    first_faults,
    forbids,
    given,
    in_space,
    require,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import LAYOUT_NAMES, element_of
from compiler.wording import one_of

_LAYOUT_SPELLINGS = {
    name: f"{name} (blayout={blayout}, slayout={slayout})"
    for (blayout, slayout), name in LAYOUT_NAMES.items()
}


def laid_out(names: str, layouts: str) -> Rule:
    """The named tiles have one of these layouts, such as `"ND NZ"`."""
    accepted = layouts.split()
    return require(
        names,
        "tile-layout",
        one_of(_LAYOUT_SPELLINGS[layout] for layout in accepted),
        lambda tile: tile.layout in accepted,
        lambda tile: _LAYOUT_SPELLINGS[tile.layout],
    )


def fractal(names: str, size: int) -> Rule:
    return require(
        names,
        "tile-layout",
        f"fractal={size}",
        lambda tile: tile.fractal == size,
        lambda tile: f"boxed with fractal={tile.fractal}",
    )


def element_bytes(names: str, *sizes: int) -> Rule:
    return require(
        names,
        "element-type",
        f"elements of {one_of(sizes)} bytes",
        lambda type: element_of(type).bytes in sizes,
        lambda type: f"made of {element_of(type)}",
    )


_elements = cache(Elements)


def element_table(names: str, *rows: Sequence[str]) -> Rule:
    """The named operands' element types fit one row, which has a set of types for each."""

    def rule(op: Site) -> Faults:
        fitting, before = rows, list[str]()
        for column, (name, _, value) in enumerate(each(op, names)):
            element = element_of(value.type)
            narrowed = [row for row in fitting if element in _elements(row[column])]
            if not narrowed:
                words = dict.fromkeys(word for row in fitting for word in row[column].split())
                context = f"with {one_of(before, 'and')}, " if before else ""
                message = (
                    f"{describe(name, value)} holds {element}, but {context}`{op.name}` takes "
                    f"{Elements(' '.join(words))}"
                )
                yield Fault("element-type", message, name)
                return
            fitting = tuple(narrowed)
            before.append(f"{name} of {element}")

    return rule


def route(op: Fields[Any]) -> tuple[Space, Space]:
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
    return when(lambda op: route(op) != (source, target), forbids(name, reason))


# The fixpipe drains the accumulator, and can quantise and apply ReLU on the way.
FIXPIPE_OPERANDS = {"fp": TILE.optional.read, "pre_quant_scalar": I64.optional}
FIXPIPE_ATTRIBUTES = {"reluPreMode": enum(enums.RELU_PRE_MODE).defaults_to("no_relu")}


def quantises(op: Site) -> bool:
    return op.has("fp") or op.has("pre_quant_scalar")


def applies_relu(op: Site) -> bool:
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
