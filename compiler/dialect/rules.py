"""Rules that ops of every level share.

Each takes the names of operands or results, separated by spaces, and skips those that are absent.
Rules run after counts, kinds and attributes are checked, in order, up to the first that fails:
a rule may rely on those before it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar, overload

from compiler.chip import ByIsa, Space
from compiler.dialect.attributes import EnumAttr
from compiler.dialect.kinds import Kind
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.types import (
    MemRefType,
    Scalar,
    Shape,
    TileType,
    Type,
    element_of,
    item_type_of,
    lane_count,
    narrowed,
    scalar,
    space_of,
)
from compiler.targets import isa_label
from compiler.versions import Version, parse_version
from compiler.wording import counted, one_of

T = TypeVar("T", bound=Type)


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


# Combining rules


def all_of(*rules: Rule) -> Rule:
    return partial(first_faults, rules)


def when(condition: Callable[[Site], object], *rules: Rule, otherwise: Sequence[Rule] = ()) -> Rule:
    """Rules that hold only where a condition does, and others for where it does not."""
    return lambda op: first_faults(rules if condition(op) else otherwise, op)


def unless(condition: Callable[[Site], object], *rules: Rule) -> Rule:
    return when(condition, otherwise=rules)


def given(name: str, *rules: Rule, otherwise: Sequence[Rule] = ()) -> Rule:
    """Rules that hold where an optional operand, result or attribute is there."""
    return when(lambda op: op.has(name), *rules, otherwise=otherwise)


def where(attribute: str, value: object, *rules: Rule, otherwise: Sequence[Rule] = ()) -> Rule:
    """Rules that hold where an attribute has this value."""
    return when(lambda op: op.attr(attribute) == value, *rules, otherwise=otherwise)


class RulesByIsa(ByIsa[Sequence[Rule]]):
    """Rules for each instruction set. The op is refused on one that has no entry."""

    def __call__(self, op: Site) -> list[Fault]:
        faults = first_faults(self[op.arch.isa], op)
        return [f._replace(message=f"on {op.arch.label}, {f.message}") for f in faults]


def on_a2a3(*rules: Rule) -> Rule:
    return RulesByIsa(a2a3=rules, a5=())


def on_a5(*rules: Rule) -> Rule:
    return RulesByIsa(a2a3=(), a5=rules)


@dataclass(frozen=True)
class OnlyOn:
    isa: str

    def __call__(self, op: Site, part: str = "", at: str | None = None) -> Faults:
        """Refuses the op, or else the `part` of it that is named, on any other instruction set."""
        if op.arch.isa != self.isa:
            where = f"only on {isa_label(self.isa)}, not on {op.arch.label}"
            yield Fault("wrong-arch", f"{part or f'`{op.name}`'} exists {where}", at)


A2A3_ONLY, A5_ONLY = OnlyOn("a2a3"), OnlyOn("a5")


@dataclass(frozen=True)
class Changed:
    """Rules that one release of ptoas replaced. With no version named, either set will do."""

    version: Version
    old: Sequence[Rule]
    new: Sequence[Rule]

    def __call__(self, op: Site) -> list[Fault]:
        if op.version is None:
            faults = first_faults(self.new, op)
            return faults and first_faults(self.old, op) and faults
        is_new = op.version >= self.version
        faults = first_faults(self.new if is_new else self.old, op)
        if not faults or first_faults(self.old if is_new else self.new, op):
            return faults  # every release refuses it
        when = f"{'since' if is_new else 'before'} ptoas {self.version}"
        return [f._replace(code="wrong-version", message=f"{when}, {f.message}") for f in faults]


def changed_in(version: str, *, old: Sequence[Rule] = (), new: Sequence[Rule] = ()) -> Changed:
    """A fault's `instead` must mean the same in the other release: it becomes a safe fix."""
    return Changed(parse_version(version), old, new)


# Types

_E4M3 = "f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ"
_GROUPS = {
    **{f"int{bits}": f"i{bits} si{bits} ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"sint{bits}": f"i{bits} si{bits}" for bits in (8, 16, 32, 64)},
    "e4m3": _E4M3,
    "fp8": f"{_E4M3} f8E5M2 f8E5M2FNUZ",
    "fp4": "!pto.f4E1M2x2 !pto.f4E2M1x2",
    "hif8": "!pto.hif8",
    "e8m0": "!pto.f8E8M0",
}


class Elements:
    """A set of element types, such as `Elements("f16 f32 int16")`.

    `int16` stands for i16, si16 and ui16, and `sint16` for the first two; `fp8`, `e4m3`, `fp4`,
    `hif8` and `e8m0` for formats.
    """

    def __init__(self, words: str) -> None:
        self.words = words.split()

    @cached_property
    def types(self) -> set[Scalar]:
        return {scalar(name) for word in self.words for name in _GROUPS.get(word, word).split()}

    def __contains__(self, type: Type) -> bool:
        return type in self.types

    def __str__(self) -> str:
        return one_of(w.replace("sint", "(s)i").replace("int", "(s/u)i") for w in self.words)


FP4 = Elements("fp4")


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


def elements_where(names: str, wanted: str, holds: Callable[[Scalar], object]) -> Rule:
    """For a set of element types that is easier described than listed."""
    return require(
        names,
        "element-type",
        wanted,
        lambda type: holds(element_of(type)),
        lambda type: f"made of {element_of(type)}",
    )


def integer_elements(names: str) -> Rule:
    return elements_where(names, "integer elements", lambda element: element.is_integer)


def full_precision(names: str) -> Rule:
    """No 4-bit or 8-bit floats and no packed types, which few ops take."""
    wanted = "integers, or floats of 16 bits or more"
    return elements_where(names, wanted, lambda element: not element.is_low_precision)


def is_element_of(name: str, holder: str, *, or_signless: bool = False) -> Rule:
    """A single value has the type that `holder` holds or points to."""

    def rule(op: Site) -> Faults:
        value, element = op[name], item_type_of(op[holder].type)
        accepted = [element]
        if (
            or_signless
            and isinstance(element, Scalar)
            and element.is_integer
            and not element.is_signless
        ):
            accepted.append(scalar(f"i{element.bits}"))
        if value.type not in accepted:
            message = (
                f"{describe(name, value)} is {value.type}, but must be {one_of(accepted)}, "
                f"since {describe(holder, op[holder])} holds {element}"
            )
            instead = element.text if name in op.spec.results else None
            yield Fault("element-type", message, name, instead=instead)

    return rule


@overload
def agree(names: str, code: str, what: str, measure: Callable[[Type], object]) -> Rule: ...
@overload
def agree(
    names: str, code: str, what: str, measure: Callable[[T], object], *, of: type[T]
) -> Rule: ...
def agree(
    names: str, code: str, what: str, measure: Callable[..., object], *, of: type[Type] = Type
) -> Rule:
    """The named values agree on what `measure` reads from their types, each `of` that class."""

    def rule(op: Site) -> Faults:
        values = each(op, names)
        for first_name, _, first in values:
            wanted = measure(narrowed(first.type, of))
            for name, index, value in values:
                if (found := measure(narrowed(value.type, of))) != wanted:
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


def compatible(first: Shape, second: Shape) -> bool:
    """Whether two shapes can be equal: `?` matches any extent."""
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def same_lanes(names: str) -> Rule:
    return agree(names, "lane-count", "lane count", lane_count)


@overload
def require(
    names: str,
    code: str,
    wanted: str,
    holds: Callable[[Type], object],
    found: Callable[[Type], object] = str,
) -> Rule: ...
@overload
def require(
    names: str,
    code: str,
    wanted: str,
    holds: Callable[[T], object],
    found: Callable[[T], object] = str,
    *,
    of: type[T],
) -> Rule: ...
def require(
    names: str,
    code: str,
    wanted: str,
    holds: Callable[..., object],
    found: Callable[..., object] = str,
    *,
    of: type[Type] = Type,
) -> Rule:
    """Each named value's type, `of` that class, satisfies `holds`.

    The message reads "... is FOUND, but OP needs WANTED".
    """

    def rule(op: Site) -> Faults:
        for name, index, value in each(op, names):
            if not holds(narrowed(value.type, of)):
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
                found = _memory_name(space, value) if space else "no named memory"
                wanted = one_of(_memory_name(accepted, value) for accepted in spaces)
                message = f"{describe(name, value)} is in {found}, but `{op.name}` needs it in"
                yield Fault("memory-space", f"{message} {wanted}", name, index)
                return

    return rule


def names_memory(type: Type) -> bool:
    """False of an integer, and of a memref whose memory is a number or left out: any will do."""
    if isinstance(type, MemRefType):
        return isinstance(type.memory, EnumAttr)
    return space_of(type) is not None


def _memory_name(space: Space, value: Fact) -> str:
    """As the value's own type would write it."""
    return space.value if isinstance(value.type, TileType) else space.hardware_name


# Values

_UNBOUNDED = 2**63
NON_NEGATIVE, POSITIVE = range(_UNBOUNDED), range(1, _UNBOUNDED)


def multiples_of(step: int, start: int = 0) -> range:
    return range(start, _UNBOUNDED, step)


def _listed(accepted: range | Sequence[object]) -> str:
    if not isinstance(accepted, range):
        return one_of(accepted)
    steps = f" in steps of {accepted.step}" if accepted.step > 1 else ""
    if accepted.stop >= _UNBOUNDED:
        return f"{accepted.start} or more{steps}"
    return f"from {accepted.start} to {accepted[-1]}{steps}"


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


# Optional and repeated parts


def needs(names: str, reason: str) -> Rule:
    """Optional parts must be there: "OP needs NAME REASON"."""

    def rule(op: Site) -> Faults:
        for name in names.split():
            if not op.has(name):
                code = "missing-attribute" if name in op.spec.attributes else "operand-count"
                yield Fault(code, f"`{op.name}` needs `{name}` {reason}")
                return

    return rule


def forbids(names: str, reason: str) -> Rule:
    """Optional parts must not be there: "OP takes no NAME REASON"."""

    def rule(op: Site) -> Faults:
        for name in names.split():
            if op.has(name):
                code = "attribute-value" if name in op.attributes else "operand-count"
                yield Fault(code, f"`{op.name}` takes no `{name}` {reason}", name)
                return

    return rule


def together(names: str) -> Rule:
    """Optional or repeated parts that only make sense as a group."""
    parts = names.split()

    def rule(op: Site) -> Faults:
        counts = [len(op.all(name)) or int(op.has(name)) for name in parts]
        if lacking := [name for name, n in zip(parts, counts, strict=True) if n < max(counts)]:
            message = f"`{op.name}` takes {one_of(parts, 'and')} together"
            yield Fault("operand-count", f"{message}, but lacks {one_of(lacking, 'and')}")

    return rule


def one_per_dimension(names: str, shaped: str) -> Rule:
    """Each named list of operands is as long as the rank of `shaped`."""

    def rule(op: Site) -> Faults:
        rank = len(op.shape(shaped))
        for name in names.split():
            if (count := len(op.all(name))) != rank:
                message = (
                    f"`{name}` lists {counted(count, 'value')}, but {op[shaped]} has "
                    f"{counted(rank, 'dimension')}; give one for each"
                )
                yield Fault("operand-count", message, name if count else None)
                return

    return rule


# Where an op stands


def function_has(op: Site, attribute: str) -> bool:
    function = op.context.inside("func.func")
    return function is not None and function.has(attribute)


def in_function(op: Site) -> Faults:
    if not op.context.inside("func.func"):
        yield Fault("misplaced-op", f"`{op.name}` stands outside any function, but belongs in one")


def directly_inside(*parents: str) -> Rule:
    def rule(op: Site) -> Faults:
        if op.context.name not in parents:
            wanted = one_of(f"`{parent}`" for parent in parents)
            message = f"`{op.name}` stands in `{op.context.name}`, but belongs directly in {wanted}"
            yield Fault("misplaced-op", message)

    return rule
