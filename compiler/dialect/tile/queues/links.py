"""How the ops of a cube/vector queue find each other, within a function and across two."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import Any, cast

from compiler.dialect.site import Body, Fault, Faults, Place, PlaceRule, Site


class Direction(IntEnum):
    """The values of `dir_mask`."""

    C2V = 1
    V2C = 2
    BOTH = 3

    @property
    def label(self) -> str:
        ends = {Direction.C2V: "from cube to vector", Direction.V2C: "from vector to cube"}
        return ends.get(self, "both ways")


CUBE_SIDE, VECTOR_SIDE = "pto.aic_initialize_pipe", "pto.aiv_initialize_pipe"
HANDLE_MAKERS = ("pto.initialize_l2l_pipe", "pto.initialize_l2g2l_pipe")
RESERVE, IMPORT = "pto.reserve_buffer", "pto.import_reserved_buffer"
LOWERED_ID = "__pto.frontend_id"  # on a handle's op: the `id` of the queue that it came from
PEER = "__pto.peer_func"  # on the same op, once its buffers are addresses: where its other end is
# Once the VPTO back end has lowered that op, its function has the attribute.
SCALED_ELEMENT = "__pto.scaled_element"  # on a `pto.set_quant_scalar`: what the push converts to
SLOT_STRIDES = "__pto.globaltensor_strides"  # on a `pto.declare_global` that is a queue's entry


# Each of a function's queue ops asks the same question, so one walk must answer them all.
@lru_cache(maxsize=16)
def _grouped(scope: Any, names: tuple[str, ...], key: str) -> Mapping[object, Sequence[Place]]:
    groups = defaultdict(list)
    for place in scope.named(*names):
        groups[place.op.attr(key)].append(place)
    return groups


def find(scope: Place | Body, names: tuple[str, ...], key: str, value: object) -> Sequence[Place]:
    """The ops in `scope` with one of these names, whose attribute `key` has this value."""
    return _grouped(cast(Hashable, scope), names, key).get(value, ())


def with_same_id(place: Place, *names: str) -> Sequence[Place]:
    return find(place.function, names, "id", place.op.attr("id"))


def queue_of(place: Place) -> Place | None:
    """The op that sets up the queue whose `id` this op names."""
    return next(iter(with_same_id(place, CUBE_SIDE, VECTOR_SIDE)), None)


def no_such_queue(op: Site) -> Fault:
    message = (
        f"this function sets up no queue with id {op.attr('id')}; "
        f"that takes `{CUBE_SIDE}` or `{VECTOR_SIDE}`"
    )
    return Fault("invalid-queue", message, "id")


def peer_of(importer: Place) -> Place | None:
    """The function that an import names: in its own module, or public in a sibling module."""
    name = importer.op.attr("peer_func")
    if local := importer.lookup(name):
        return local
    container = next(islice(importer.module_bodies(), 1, None), None)  # the module around its own
    if not container:
        return None
    public = {
        function
        for key in ("sym_name", "pto.ptodsl.logical_name")
        for function in find(container, ("func.func",), key, name)
        if function.op.attr("sym_visibility") != "private"
    }
    return public.pop() if len(public) == 1 else None


def unique_in_function(names: tuple[str, ...], key: str, *, along_with: str = "") -> PlaceRule:
    """No other op with one of these names has the same `key` (and the same `along_with`)."""

    def rule(place: Place) -> Faults:
        op = place.op
        for other in find(place.function, names, key, op.attr(key)):
            if other != place and other.op.attr(along_with) == op.attr(along_with):
                message = (
                    f"the {key} `{op.attr(key)}` is used twice in this function; give each its own"
                )
                yield Fault("invalid-queue", message, key, see=(other, "it is also used here"))
                return

    return rule
