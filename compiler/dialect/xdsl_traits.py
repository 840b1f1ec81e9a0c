"""The xDSL traits that follow from an op's declaration. xDSL's CSE, DCE and hoisting ask these."""

from collections.abc import Iterator, Set
from functools import cache
from typing import Protocol, runtime_checkable

from xdsl import traits
from xdsl.ir import Operation, OpTraits
from xdsl.traits import EffectInstance, MemoryEffectKind, OpTrait

from compiler.chip import Space
from compiler.dialect.interfaces.algebra import Laws
from compiler.dialect.kinds import Effect
from compiler.dialect.site import Site
from compiler.dialect.spec import OpSpec, Trait
from compiler.dialect.types import F32, TileType

_STRUCTURAL = {
    Trait.TERMINATOR: traits.IsTerminator(),
    Trait.ISOLATED: traits.IsolatedFromAbove(),
    Trait.NO_TERMINATOR: traits.NoTerminator(),
}
_KINDS = {Effect.READ: MemoryEffectKind.READ, Effect.WRITE: MemoryEffectKind.WRITE}
_SOME_TILE = TileType(Space.VEC, (16, 16), F32, (16, 16))


@runtime_checkable
class _HasSite(Protocol):
    def site(self) -> Site: ...


class DeclaredEffects(traits.MemoryEffect):
    """The effects of an op in its present form. None tells xDSL that it may do anything."""

    @classmethod
    def get_effects(cls, op: Operation) -> Set[EffectInstance] | None:
        assert isinstance(op, _HasSite)
        site = op.site()
        spec = site.spec
        if site.is_mergeable:
            # A VPTO value lives only in its vector scope or SIMT section. xDSL merges reads only
            # within a block.
            return {EffectInstance(MemoryEffectKind.READ)} if spec.level == "vpto" else set()
        if spec.is_pure or (op.results and Trait.ALLOCATES in spec.traits):
            # xDSL deletes an allocation that is not used, but never merges or moves one.
            return {EffectInstance(MemoryEffectKind.ALLOC, result) for result in op.results}
        effects = set(_on_operands(op, site))
        writes = any(effect.kind is MemoryEffectKind.WRITE for effect in effects)
        return effects if site.is_plain_load or (writes and not spec.sync) else None


def _on_operands(op: Operation, site: Site) -> Iterator[EffectInstance]:
    for name, _, effect in site.effects(site.arch):
        _, start, end = site.layout[name]
        for flag, kind in _KINDS.items():
            if flag in effect:
                yield from (EffectInstance(kind, value) for value in op.operands[start:end])


@cache
def traits_of(spec: OpSpec) -> OpTraits:
    structural = [trait for flag, trait in _STRUCTURAL.items() if flag in spec.traits]
    return OpTraits(lambda: (*structural, *_effect_traits(spec)))


def _effect_traits(spec: OpSpec) -> tuple[OpTrait, ...]:
    if spec.regions:
        return (traits.RecursiveMemoryEffect(),) if Trait.RECURSIVE_EFFECTS in spec.traits else ()
    if spec.is_terminator:
        return (traits.NoMemoryEffect(),)
    if not _is_always_mergeable(spec):
        return (DeclaredEffects(),)
    laws = spec.fact(Laws)
    # A division may not be hoisted out of the test that guards it.
    return (traits.NoMemoryEffect() if laws and laws.divides else traits.Pure(),)


def _is_always_mergeable(spec: OpSpec) -> bool:
    kinds = (*spec.operands.values(), *spec.results.values())
    return (
        spec.is_pure
        and spec.level not in ("tile", "vpto")
        and Trait.PINNED not in spec.traits
        and not any(kind.accepts(_SOME_TILE) for kind in kinds)
    )
