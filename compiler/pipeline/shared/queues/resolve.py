"""Gives each queue its cross-core flags, and turns reserved buffers into their addresses."""

from collections import defaultdict

from compiler.chip import Arch
from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, named
from compiler.dialect.tile.queues.by_handle import flags_needed
from compiler.dialect.tile.queues.links import IMPORT, LOWERED_ID, PEER, RESERVE
from compiler.dialect.types import I32
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.queues.ends import (
    Reservations,
    function_of,
    meeting_points,
    queues_of,
)

_AGREED = ("dir_mask", "slot_size", "slot_num", "local_slot_num")


def run(module: Op, compilation: Compilation) -> None:
    reservations = Reservations(module)
    queues = queues_of(module, reservations)
    for ends in queues:
        _check_ends(ends, reservations)
    taken: dict[Op, set[int]] = defaultdict(set)
    for ends in sorted(queues, key=_turn):
        _assign_flags(ends, [taken[function_of(end)] for end in ends], compilation.arch)
        _record_peers(ends)
    bases = {op: reservations.behind(op).attr("base") for op in module.nested(RESERVE, IMPORT)}
    for op, base in bases.items():
        if base is None:
            raise op.error("wrong-level", "this buffer has no `base` yet; plan memory first")
        op.replace_with(named(Builder.before(op).constant(base, I32), op.result.name_hint))


def _check_ends(ends: list[Op], reservations: Reservations) -> None:
    first, *others = ends
    # A function that was cut out of printed IR needs no peer, as its flags are settled.
    if not any(meeting_points(first, reservations)) or (first.has(PEER) and not others):
        if not first.has("flag_base"):
            message = (
                "the queue's other end cannot be found, as its buffer comes from neither "
                f"`{RESERVE}` nor `{IMPORT}`; use those, or give both ends a `flag_base`"
            )
            raise first.error("invalid-queue", message)
    elif first.has("local_addr") and not len(ends) == len(set(map(function_of, ends))) == 2:
        message = (
            "a queue needs two ends, in two functions, on the same reserved buffers and in the "
            f"same direction, but this one has {len(ends)}"
        )
        raise first.error("invalid-queue", message, *((end, "another end") for end in others))
    for other in others:
        both_have_flags = first.has("flag_base") and other.has("flag_base")
        for name in (*_AGREED, "flag_base") if both_have_flags else _AGREED:
            if first.attr(name) != other.attr(name):
                message = (
                    f"`{name}` is {first.attr(name)} at this end of the queue, but "
                    f"{other.attr(name)} at the other; they must agree"
                )
                raise first.error("invalid-queue", message, (other, "the other end"))


def _record_peers(ends: list[Op]) -> None:
    """The reserved buffers are about to go, and they are all that says which ends are a pair."""
    if len(ends) == 2 and ends[0].has("local_addr"):
        for end, other in zip(ends, reversed(ends), strict=True):
            end.set_attr(PEER, SymbolAttr(function_of(other).attr("sym_name")))


def _stated_base(ends: list[Op]) -> int | None:
    return next((end.attr("flag_base") for end in ends if end.has("flag_base")), None)


def _turn(ends: list[Op]) -> tuple[int, ...]:
    """Stated flags first; then by id, so that the order of functions does not matter."""
    ids = [end.attr(LOWERED_ID) for end in ends if end.has(LOWERED_ID)]
    if _stated_base(ends) is not None:
        return (0,)
    return (1, min(ids), ends[0].attr("dir_mask")) if ids else (2,)


def _assign_flags(ends: list[Op], taken: list[set[int]], arch: Arch) -> None:
    count, stated = flags_needed(ends[0].attr("dir_mask")), _stated_base(ends)
    for base in range(0, arch.cross_core_flags - count + 1, 2) if stated is None else [stated]:
        flags = range(base, base + count)
        if all(used.isdisjoint(flags) for used in taken):
            for end, used in zip(ends, taken, strict=True):
                end.set_attr("flag_base", base)
                used.update(flags)
            return
    message = (
        f"this queue needs {count} cross-core flags, but other queues leave too few of the "
        f"{arch.cross_core_flags}"
        if stated is None
        else f"another queue already uses some of the flags {stated} to {stated + count - 1}"
    )
    raise ends[0].error("invalid-queue", message)
