"""A `!pto.align` is one hardware register, so its values form a single chain from start to end.

Each op checks where its own state comes from. The op that starts a stream follows the whole chain.
"""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.dialect.site import Body, Fault, Faults, Link, Place, UnknownError
from compiler.dialect.types import ALIGN


class StreamRole(NamedTuple):
    """An op's part in a stream: the operand that takes the state, and the result that gives it."""

    start: str  # the op that starts streams of this kind
    takes: str | None = None
    gives: str | None = None


def keeps_to_its_stream(place: Place) -> Faults:
    step = _step(place)
    assert step
    if step.takes:
        yield from _carried_by_its_loop(place, step.takes)
        yield from _comes_from_its_stream(place, step.takes, step.start)
    elif step.gives:
        yield from _is_one_chain(_links(place, step.gives)[0], step.start)


def _step(place: Place) -> StreamRole | None:
    step: StreamRole | None = place.op.spec.fact(StreamRole)
    return step


def _continues(place: Place, start: str) -> bool:
    step = _step(place)
    return step is not None and step.start == start


def _links(place: Place, role: str) -> Sequence[Link]:
    found = place.definitions(role)
    if None in found:
        raise UnknownError
    return [link for link in found if link]


def _same_position(link: Link, among: Sequence[Link], other: Sequence[Link]) -> Link:
    if len(among) != len(other):  # reported by the loop or conditional
        raise UnknownError
    return other[among.index(link)]


def _carried(loop: Place) -> Sequence[Link]:
    return [argument for block in loop.regions[0] for argument in block.arguments[1:]]


def _yielded(block: Body) -> Sequence[Link]:
    return _links(block.ops[-1], "operands") if block.ops else ()


def _enclosing_loop(place: Place | None) -> Place | None:
    while place and place.name != "scf.for":
        place = place.parent
    return place


def _carried_by_its_loop(place: Place, role: str) -> Faults:
    loop = _enclosing_loop(place.parent)
    (state,) = _links(place, role)
    if loop and _enclosing_loop(state.block.owner) is not loop:
        message = (
            f"{state.fact} is used in a loop, so it must come from the loop's `iter_args`, "
            "or be made in its body"
        )
        yield Fault("operand-value", message, role, see=(loop, "the loop"))


def _sources(state: Link) -> Sequence[Link]:
    """The values that a loop or conditional passes on as this one."""
    maker = state.block.owner if state in state.block.arguments else state.node
    if not maker or maker.name not in ("scf.for", "scf.if"):
        return ()
    results = _links(maker, "results")
    if state not in results:
        return [_same_position(state, _carried(maker), _links(maker, "inits"))]
    blocks = (block for region in maker.regions for block in region)
    return [_same_position(state, results, _yielded(block)) for block in blocks]


def _comes_from_its_stream(place: Place, role: str, start: str) -> Faults:
    pending = list(_links(place, role))
    seen = set(pending)
    while pending:
        state = pending.pop()
        if sources := _sources(state):
            pending += set(sources) - seen
            seen.update(sources)
        elif not state.fact.producer or not _continues(state.node, start):
            message = f"{place.op[role]} must come from `{start}`, or from a later op of its stream"
            yield Fault("operand-value", message, role)
            return


def _passed_on(state: Link, user: Place) -> Link | None:
    """What the state is called after a loop has taken it in, or given it out."""
    if user.name == "scf.for":
        return _same_position(state, _links(user, "inits"), _carried(user))
    if user.name == "scf.yield" and user.parent and user.parent.name == "scf.for":
        return _same_position(state, _links(user, "operands"), _links(user.parent, "results"))
    return None


def _merged(users: Sequence[Place]) -> Link | None:
    """The state after a conditional whose branches each continue the stream."""
    conditional, *others = {user.parent for user in users}
    if others or not conditional or conditional.name != "scf.if":
        return None
    states = [link for link in _links(conditional, "results") if link.fact.type == ALIGN]
    return states[0] if len(states) == 1 else None


def _is_one_chain(first: Link, start: str) -> Faults:
    if not any(_step(user) or user.name.startswith("scf.") for user, _ in first.uses):
        return  # no load or store ever sees it
    state: Link | None = first
    while state and (users := [user for user, _ in state.uses]):
        for user in users:
            if not _continues(user, start) and not _passed_on(state, user):
                message = (
                    f"`{user.name}` cannot take {state.fact}, the state of a stream from "
                    f"`{start}`; only that stream's next op, or an `scf.for`, can"
                )
                yield Fault("operand-value", message, place=user)
                return
        if len(users) == 1:
            step = _step(users[0])
            if step is None:
                state = _passed_on(state, users[0])
            else:
                state = _links(users[0], step.gives)[0] if step.gives else None
        elif merged := _merged(users):
            state = merged
        else:
            message = f"{state.fact} is used twice; each op takes the state that the last one gave"
            yield Fault("operand-value", message, place=users[1], see=(users[0], "first used here"))
            return
