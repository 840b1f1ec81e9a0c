"""The declaration of an op, which the parser, printer, verifier, editor and passes all read.

`syntax` is the text after the op's name. Literal text stands for itself, and is printed with the
spaces that it has here. The rest:

    $x            the operand(s), attribute, region or successor x
    $x:a/b        an attribute in spelling a (printed) or b; its full spelling is always read.
                  Enums: `angled` <v>, `bare` v, `string` "v", `full`. Integers: `bare`, `full`
    !x            the type(s) of the operand(s) or result(s) x
    !x:short      a pointer type as `<f32, ub>`; its full spelling is read too
    !x=y=z        one type for all of x, y and z
    !*            the types of the operands written since the last `!*`
    {attrs}       the attributes that stand nowhere else, if there are any
    @x  @x=v      no text: the flag x is set; the attribute x has the value v
    ~name         a directive written in Python, in `compiler.syntax.directives`
    [? a | b ?]   at most one of these; the first that has something to show is printed
    [= a | b =]   exactly one of these
    [& a | b &]   each of these at most once, in any order
    [, a | b ,]   likewise, with commas between them
    [* a *]       repeated; each round takes one value for each variadic operand in it

A group that matched is not tried again in another way. Where that is not enough, give several
forms: the first whose text and written types fit is read, and the first that can show all of an
op's operands is printed. An op with no form is written in generic form only.

What only some releases of ptoas have says so where it is declared: the op with `lifetime`, a form
with `dated`, an optional operand or an attribute with `.during`, more types for an operand with
`.or_during`, and a rule with `changed_in`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, TypeVar, Unpack

from compiler.chip import CoreKind, Pipe
from compiler.dialect.interfaces.costs import Cost
from compiler.dialect.interfaces.flow import Call, Flow, InThreads, Once
from compiler.dialect.interfaces.indexing import Indexing
from compiler.dialect.interfaces.integers import IntegerSemantics
from compiler.dialect.interfaces.reaches import Reach
from compiler.dialect.interfaces.signals import Synchronisation
from compiler.dialect.interfaces.views import Allocates, ViewLike
from compiler.dialect.kinds import Effect, Kind
from compiler.dialect.properties import Property
from compiler.dialect.routines import (
    PLAIN,
    UNTRIED,
    ByForm,
    InPlace,
    Limit,
    Routine,
    Scratch,
    Varying,
)
from compiler.dialect.types import Attr, Type
from compiler.versions import ALWAYS, Lifetime

if TYPE_CHECKING:
    from compiler.dialect.fields import OpLike
    from compiler.dialect.site import PlaceRule, Rule

F = TypeVar("F")
SEGMENTS = "operandSegmentSizes"


class Trait(Flag):
    NONE = 0
    PURE = auto()  # no effect but its results: may be merged, moved and deleted
    PINNED = auto()  # with PURE: its results depend on when it runs, so it may only be deleted
    TERMINATOR = auto()
    ISOLATED = auto()  # its regions see no value from outside
    NO_TERMINATOR = auto()  # its blocks end without one
    SINGLE_BLOCK = auto()
    SHOWS_DEFAULTS = auto()  # `{attrs}` also prints the attributes that have their default value
    LOOSE_SEGMENTS = auto()  # has `operandSegmentSizes`, but among its undeclared attributes
    SEGMENTED = auto()  # has `operandSegmentSizes` even with fewer than two variable operands
    MODULE = auto()  # holds functions and other modules, which know each other by name
    FUNCTION = auto()
    RETURNS = auto()  # with TERMINATOR: it ends its function
    CONSTANT = auto()  # its result is its attribute `value`
    ALLOCATES = auto()  # its only effect is to reserve the memory of its result
    RECURSIVE_EFFECTS = auto()  # it always ends, and has no effect but those of the ops inside it


# The operands on which an op, in its present form, has another effect than the declared one.
EffectChoice = Callable[["OpLike"], Mapping[str, Effect]]
# The result types that are not written, from the operands' types and the attributes by name.
ResultTypes = Callable[[Mapping[str, Sequence[Type]], Mapping[str, Attr]], Sequence[Type]]


class ImpliedResult(NamedTuple):
    """A fact that gives the type of one result, where that depends on constant operands."""

    type_for: Callable[["OpLike"], Type]


class DatedForm(str):
    """A form of an op's syntax that only some releases read."""

    lifetime: Lifetime


def dated(lifetime: Lifetime, form: str) -> DatedForm:
    result = DatedForm(form)
    result.lifetime = lifetime
    return result


def lifetime_of(form: str) -> Lifetime:
    return form.lifetime if isinstance(form, DatedForm) else ALWAYS


class Counterpart(NamedTuple):
    """The op that means the same in the releases that lack this one."""

    name: str
    roles: Mapping[str, str] = {}  # its names for our operands and results, where they differ
    attributes: Mapping[str, object] = {}  # plain values to set on it; None drops an attribute


CounterpartChoice = Callable[["OpLike"], Counterpart | None]


class Parts(TypedDict, total=False):
    """The parts of a declaration; `OpSpec` explains them."""

    operands: Mapping[str, Kind]
    results: Mapping[str, Kind]
    attributes: Mapping[str, Property]
    regions: Sequence[str]
    successors: Sequence[str]
    syntax: str | Sequence[str]
    infer: ResultTypes
    pipe: Varying[Pipe | None]
    effects: EffectChoice
    routine: Varying[Routine]
    scratch: Varying[Scratch | None]
    in_place: Varying[InPlace]
    fills_result: Varying[bool]
    atomic: ByForm[bool]
    library: Sequence[Limit]
    integer: ByForm[IntegerSemantics | None]
    flow: Flow
    view: ViewLike
    reaches: ByForm[Mapping[str, Reach]]
    indexing: Varying[Indexing | None]
    sync: Synchronisation
    cost: Varying[Cost | None]
    traits: Trait
    implicit_terminator: str
    rules: Sequence["Rule"]
    place_rules: Sequence["PlaceRule"]
    facts: Sequence[object]
    lifetime: Lifetime
    counterpart: Counterpart | CounterpartChoice
    hints: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class OpSpec:
    name: str
    doc: str
    family: str = ""
    level: str = ""  # standard, scalar, tile, vpto or vmi
    operands: Mapping[str, Kind] = field(default_factory=dict)
    results: Mapping[str, Kind] = field(default_factory=dict)
    attributes: Mapping[str, Property] = field(default_factory=dict)
    regions: Sequence[str] = ()  # a last name that ends in `*` stands for any number
    successors: Sequence[str] = ()  # likewise
    syntax: str | Sequence[str] = ()
    infer: ResultTypes | None = None
    pipe: Varying[Pipe | None] = None
    effects: EffectChoice | None = None
    # What the pto-isa library does with it; see `routines`.
    routine: Varying[Routine] = PLAIN
    scratch: Varying[Scratch | None] = None
    in_place: Varying[InPlace] = UNTRIED
    fills_result: Varying[bool] = True  # it writes all the valid part of each tile that it writes
    atomic: ByForm[bool] = False  # it combines what it writes to GM with what is there, in one step
    library: Sequence[Limit] = ()
    # What analyses ask of it; see `interfaces`.
    integer: ByForm[IntegerSemantics | None] = None
    flow: Flow | None = None
    view: ViewLike | None = None
    reaches: ByForm[Mapping[str, Reach]] = field(default_factory=dict)
    indexing: Varying[Indexing | None] = None
    sync: Synchronisation | None = None
    cost: Varying[Cost | None] = None
    traits: Trait = Trait.NONE
    implicit_terminator: str | None = None  # added to a block that ends without one
    rules: Sequence["Rule"] = ()  # run in order, up to the first that finds a fault
    place_rules: Sequence["PlaceRule"] = ()  # likewise, for what needs more than the op's inputs
    facts: Sequence[object] = ()  # further declarations, which passes look up by their class
    lifetime: Lifetime = ALWAYS
    counterpart: Counterpart | CounterpartChoice | None = None
    hints: Sequence[str] = ()  # further attributes that it may carry, which ptoas does not declare

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def forms(self) -> tuple[str, ...]:
        return (self.syntax,) if isinstance(self.syntax, str) else tuple(self.syntax)

    @cached_property
    def is_segmented(self) -> bool:
        return self._are_segmented(self.operands.values())

    def _are_segmented(self, operands: Iterable[Kind]) -> bool:
        variable = sum(kind.least != kind.most for kind in operands)
        return variable > 1 or bool(self.traits & (Trait.SEGMENTED | Trait.LOOSE_SEGMENTS))

    def segments(self, operand_sizes: tuple[int, ...]) -> tuple[int, ...]:
        """The op's `operandSegmentSizes`. As in 0.60, it omits absent operands of later releases.

        It is empty where the op needs none.
        """
        stated = list(zip(self.operands.values(), operand_sizes, strict=False))
        if not any(kind.lifetime.added and size for kind, size in stated):
            while stated and stated[-1][0].lifetime.added:
                stated.pop()
        return operand_sizes[: len(stated)] if self._are_segmented(k for k, _ in stated) else ()

    # Flag tests are slow, and these are asked of every op.
    @cached_property
    def is_pure(self) -> bool:
        return Trait.PURE in self.traits

    @cached_property
    def is_terminator(self) -> bool:
        return Trait.TERMINATOR in self.traits

    @cached_property
    def is_isolated(self) -> bool:
        return Trait.ISOLATED in self.traits

    @cached_property
    def is_module(self) -> bool:
        return Trait.MODULE in self.traits

    @cached_property
    def is_function(self) -> bool:
        return Trait.FUNCTION in self.traits

    @cached_property
    def is_return(self) -> bool:
        return Trait.RETURNS in self.traits

    @cached_property
    def is_constant(self) -> bool:
        return Trait.CONSTANT in self.traits

    @cached_property
    def is_call(self) -> bool:
        return isinstance(self.flow, Call)

    @cached_property
    def section_core(self) -> CoreKind | None:
        """The kind of core that runs its region, if only one does."""
        return self.flow.core if isinstance(self.flow, Once) else None

    @cached_property
    def is_sealed(self) -> bool:
        """Whether the vector unit runs its region as one unit, with registers of its own."""
        flow = self.flow
        return isinstance(flow, InThreads) or (isinstance(flow, Once) and flow.is_sealed)

    @cached_property
    def is_vector_scope(self) -> bool:
        return isinstance(self.flow, Once) and self.flow.is_sealed

    @cached_property
    def is_structured(self) -> bool:
        """Whether it is a loop, branch or block of `scf`, whose regions may yield any values."""
        return self.level == "standard" and bool(self.regions) and self.flow is not None

    @cached_property
    def allocates_tile(self) -> bool:
        """Whether its result is a tile, or a multi-buffer tile, with memory of its own."""
        return isinstance(self.view, Allocates) and not self.view.is_declared

    @cached_property
    def repeats(self) -> bool:
        """Whether the op is a loop."""
        return self.flow is not None and self.flow.repeats

    @cached_property
    def operand_effects(self) -> dict[str, Effect]:
        return {name: kind.effect for name, kind in self.operands.items() if kind.effect}

    @cached_property
    def stored_defaults(self) -> dict[str, Attr]:
        declared = self.attributes.items()
        return {name: p.default for name, p in declared if p.default and not p.implied}

    @cached_property
    def present_names(self) -> dict[str, str]:
        return {p.former_name: name for name, p in self.attributes.items() if p.former_name}

    def fact(self, cls: type[F]) -> F | None:
        for fact in self.facts:
            if isinstance(fact, cls):
                return fact
        return None

    def has_fact(self, cls: type[object]) -> bool:
        return bool(self.facts) and self.fact(cls) is not None

    def required_fact(self, cls: type[F]) -> F:
        """As `fact`, for code that is reached only by ops which declare one."""
        found = self.fact(cls)
        assert found is not None, f"{self.name} declares no {cls.__name__}"
        return found


DECLARED: dict[str, OpSpec] = {}


class Family:
    """What several ops share. Rules, limits, traits, attributes, facts and hints add up."""

    def __init__(self, shared: OpSpec) -> None:
        self.shared = shared

    def family(self, title: str | None = None, **parts: Unpack[Parts]) -> "Family":
        """A narrower family. Its title heads its ops in the reference."""
        return Family(self._extended(parts, family=title or self.shared.family))

    def op(self, name: str, doc: str, **parts: Unpack[Parts]) -> OpSpec:
        spec = self._extended(parts, name=self.shared.name + name, doc=doc)
        if spec.level == "tile" and "tmp" in spec.operands and spec.scratch is None:
            raise ValueError(f"{spec.name} has a `tmp`, but does not declare its scratch")
        if DECLARED.setdefault(spec.name, spec) is not spec:
            raise ValueError(f"{spec.name} is declared twice")
        return spec

    def _extended(self, parts: Parts, **names: str) -> OpSpec:
        shared = self.shared
        changes: dict[str, Any] = {
            **names,
            **parts,
            "attributes": {**shared.attributes, **parts.get("attributes", {})},
            "traits": shared.traits | parts.get("traits", Trait.NONE),
            "rules": (*shared.rules, *parts.get("rules", ())),
            "place_rules": (*shared.place_rules, *parts.get("place_rules", ())),
            "facts": (*shared.facts, *parts.get("facts", ())),
            "library": (*shared.library, *parts.get("library", ())),
            "hints": (*shared.hints, *parts.get("hints", ())),
        }
        return replace(shared, **changes)


def _level(level: str, prefix: str) -> Family:
    return Family(OpSpec(prefix, "", level=level))


STANDARD_LEVEL = _level("standard", "")
SCALAR_LEVEL = _level("scalar", "pto.")
TILE_LEVEL = _level("tile", "pto.")
VPTO_LEVEL = _level("vpto", "pto.")
VMI_LEVEL = _level("vmi", "pto.vmi.")


def type_of(operand: str, count: int = 1) -> ResultTypes:
    """An `infer` function that gives each result the type of this operand."""
    return lambda types, _: [types[operand][0]] * count
