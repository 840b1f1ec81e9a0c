"""Rules that ops of every level share.

Each takes the names of operands or results, separated by spaces, and skips those that are absent.
Rules run after counts, kinds and attributes are checked, in order, up to the first that fails:
a rule may rely on those before it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from compiler.chip import Arch, Space
from compiler.dialect.kinds import Kind
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.types import Scalar, TileType, element_of, scalar, space_of
from compiler.wording import one_of


def first_faults(rules: Iterable[Rule], op: Site) -> list[Fault]:
    for rule in rules:
        if faults := list(rule(op)):
            return faults
    return []


def each(op: Site, names: str) -> Iterator[tuple[str, int, Fact]]:
    """Name, index and value of each named operand or result that is there."""
    for name in names.split():
        for index, value in enumerate(op.all(name)):
            yield name, index, value


def describe(name: str, value: Fact) -> str:
    """How a message speaks of an operand: by its role and by the user's name for it."""
    return f"{name} {value}" if value.name and name != "result" else str(value)


@dataclass(frozen=True)
class When:
    """Rules that hold only where a condition does."""

    condition: Callable[[Site], object]
    rules: Sequence[Rule]

    def __call__(self, op: Site) -> list[Fault]:
        return first_faults(self.rules, op) if self.condition(op) else []


def when(condition: Callable[[Site], object], *rules: Rule) -> When:
    return When(condition, rules)


def given(name: str, *rules: Rule) -> When:
    """Rules that hold where an optional operand, result or attribute is there."""
    return When(lambda op: op.has(name), rules)


@dataclass(frozen=True)
class OnArch:
    arch: Arch
    rules: Sequence[Rule]

    def __call__(self, op: Site) -> list[Fault]:
        faults = first_faults(self.rules, op) if op.arch is self.arch else []
        return [f._replace(message=f"on {self.arch.label}, {f.message}") for f in faults]


def on_a3(*rules: Rule) -> OnArch:
    return OnArch(Arch.A3, rules)


def on_a5(*rules: Rule) -> OnArch:
    return OnArch(Arch.A5, rules)


@dataclass(frozen=True)
class OnlyOn:
    arch: Arch

    def __call__(self, op: Site) -> Faults:
        if op.arch is not self.arch:
            message = f"`{op.name}` exists only on {self.arch.label}, not on {op.arch.label}"
            yield Fault("wrong-arch", message)


A3_ONLY, A5_ONLY = OnlyOn(Arch.A3), OnlyOn(Arch.A5)

_GROUPS = {
    **{f"int{bits}": f"i{bits} si{bits} ui{bits}" for bits in (8, 16, 32, 64)},
    "fp8": "f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ",
    "fp4": "!pto.f4E1M2x2 !pto.f4E2M1x2",
    "hif8": "!pto.hif8",
    "e8m0": "!pto.f8E8M0",
}


class Elements:
    """A set of element types, such as `Elements("f16 f32 int16")`.

    `int16` stands for i16, si16 and ui16; `fp8`, `fp4`, `hif8` and `e8m0` for those formats.
    """

    def __init__(self, words: str) -> None:
        self.words = words.split()
        self.types = {scalar(n) for word in self.words for n in _GROUPS.get(word, word).split()}

    def __contains__(self, type: Scalar) -> bool:
        return type in self.types

    def __str__(self) -> str:
        return one_of(f"(s/u)i{w[3:]}" if w.startswith("int") else w for w in self.words)


@dataclass(frozen=True)
class ElementTypes:
    """Hover lists these, so prefer this rule to a function that says the same."""

    names: str
    accepted: Elements

    def __call__(self, op: Site) -> Faults:
        for name, index, value in each(op, self.names):
            if (element := element_of(value.type)) not in self.accepted:
                message = f"{describe(name, value)} holds {element}, but `{op.name}` takes"
                yield Fault("element-type", f"{message} {self.accepted}", name, index)
                return


def element_types(names: str, accepted: str) -> ElementTypes:
    return ElementTypes(names, Elements(accepted))


def agree(names: str, code: str, what: str, measure: Callable[[Any], object]) -> Rule:
    """The named values agree on something that `measure` reads from their types."""

    def rule(op: Site) -> Faults:
        values = each(op, names)
        for first_name, _, first in values:
            wanted = measure(first.type)
            for name, index, value in values:
                if (found := measure(value.type)) != wanted:
                    message = (
                        f"{describe(name, value)} has {what} {found}, but "
                        f"{describe(first_name, first)} has {wanted}; they must be the same"
                    )
                    yield Fault(code, message, name, index)
                    return

    return rule


def same_type(names: str) -> Rule:
    return agree(names, "operand-type", "type", lambda type: type)


def same_element(names: str) -> Rule:
    return agree(names, "element-type", "element type", element_of)


def same_element_size(names: str) -> Rule:
    return agree(names, "element-type", "element size", lambda t: f"{element_of(t).bits} bits")


def require(
    names: str,
    code: str,
    wanted: str,
    holds: Callable[[Any], object],
    found: Callable[[Any], object] = str,
) -> Rule:
    """Each named value's type satisfies `holds`: "... is FOUND, but OP needs WANTED"."""

    def rule(op: Site) -> Faults:
        for name, index, value in each(op, names):
            if not holds(value.type):
                message = f"{describe(name, value)} is {found(value.type)}, but `{op.name}` needs"
                yield Fault(code, f"{message} {wanted}", name, index)
                return

    return rule


def of_kind(names: str, kind: Kind) -> Rule:
    """For a kind that is narrower on one arch or in one form than the declared one."""
    return require(names, "operand-type", kind.description, kind.accepts)


def in_space(names: str, *spaces: Space) -> Rule:
    def rule(op: Site) -> Faults:
        for name, index, value in each(op, names):
            if (space := space_of(value.type)) not in spaces:
                spell = str if isinstance(value.type, TileType) else lambda s: s.hardware_name
                found = f"in {spell(space)}" if space else "in no named memory"
                wanted = one_of(map(spell, spaces))
                message = (
                    f"{describe(name, value)} is {found}, but `{op.name}` needs it in {wanted}"
                )
                yield Fault("memory-space", message, name, index)
                return

    return rule


def _listed(accepted: range | Sequence[object]) -> str:
    if not isinstance(accepted, range):
        return one_of(accepted)
    steps = f" in steps of {accepted.step}" if accepted.step > 1 else ""
    if accepted.stop >= 2**63:
        return f"{accepted.start} or more{steps}"
    return f"from {accepted.start} to {accepted[-1]}{steps}"


NON_NEGATIVE, POSITIVE = range(2**63), range(1, 2**63)


def attribute_in(name: str, accepted: range | Sequence[object]) -> Rule:
    def rule(op: Site) -> Faults:
        if (value := op.attr(name)) is not None and value not in accepted:
            message = f"`{name}` is {value}, but must be {_listed(accepted)}"
            yield Fault("attribute-value", message, name)

    return rule


def constant_in(names: str, accepted: range | Sequence[int]) -> Rule:
    """Where the named operands are constants, they have one of these values."""

    def rule(op: Site) -> Faults:
        for name, index, value in each(op, names):
            if (number := value.constant) is not None and number not in accepted:
                message = f"{describe(name, value)} is {number}, but must be {_listed(accepted)}"
                yield Fault("operand-value", message, name, index)

    return rule


def needs(name: str, reason: str) -> Rule:
    """An optional part must be there: "OP needs NAME REASON"."""

    def rule(op: Site) -> Faults:
        if not op.has(name):
            code = "missing-attribute" if name in op.spec.attributes else "operand-count"
            yield Fault(code, f"`{op.name}` needs `{name}` {reason}")

    return rule


def forbids(name: str, reason: str) -> Rule:
    """An optional part must not be there: "OP takes no NAME REASON"."""

    def rule(op: Site) -> Faults:
        if op.has(name):
            code = "attribute-value" if name in op.attributes else "operand-count"
            yield Fault(code, f"`{op.name}` takes no `{name}` {reason}", name)

    return rule


def directly_inside(*parents: str) -> Rule:
    def rule(op: Site) -> Faults:
        if op.context.name not in parents:
            wanted = one_of(f"`{parent}`" for parent in parents)
            message = f"`{op.name}` stands in `{op.context.name}`, but belongs directly in {wanted}"
            yield Fault("misplaced-op", message)

    return rule
