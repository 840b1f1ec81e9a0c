"""Rules for queues with `acc_push_epilogue`, whose entries the fixpipe converts on their way."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from compiler.chip import Space
from compiler.dialect.attributes import AccPushEpilogue
from compiler.dialect.rules import A5_ONLY, Elements
from compiler.dialect.site import Body, Fault, Faults, Place, PlaceRule, Site
from compiler.dialect.tile.queues.links import (
    CUBE_SIDE,
    HANDLE_MAKERS,
    IMPORT,
    LOWERED_ID,
    RESERVE,
    VECTOR_SIDE,
    Direction,
    find,
    no_such_queue,
    peer_of,
    queue_of,
    with_same_id,
)
from compiler.dialect.types import TileType, element_of, item_type_of, space_of
from compiler.wording import in_bytes

EPILOGUE = "acc_push_epilogue"
_BUFFER = "c2v_consumer_buf"
SCALE_SETTERS = _SET_SCALAR, _SET_VECTOR = "pto.set_quant_scalar", "pto.set_quant_vector"


class Conversion(NamedTuple):
    source: Elements
    result: Elements
    a5_only: bool = False


_F32, _I32, _F16, _BF16 = map(Elements, ["f32", "int32", "f16", "bf16"])
CONVERSIONS = {
    "no_convert": Conversion(Elements("f32 int32"), Elements("f32 int32")),
    "f32_f16": Conversion(_F32, _F16),
    "f32_bf16": Conversion(_F32, _BF16),
    "req8_scalar": Conversion(_I32, Elements("si8 ui8")),
    "req8_vec": Conversion(_I32, Elements("si8")),
    "deqf16_scalar": Conversion(_I32, _F16),
    "deqf16_vec": Conversion(_I32, _F16),
    "qf322b8_pre_scalar": Conversion(_F32, Elements("si8 ui8")),
    "qf322b8_pre_vec": Conversion(_F32, Elements("si8")),
    "qf322f16_pre_scalar": Conversion(_F32, _F16),
    "qf322bf16_pre_scalar": Conversion(_F32, _BF16),
    "qs322bf16_pre_scalar": Conversion(_I32, _BF16, a5_only=True),
    "qs322bf16_pre_vec": Conversion(_I32, _BF16, a5_only=True),
    "qf322hif8_pre_scalar": Conversion(_F32, Elements("hif8"), a5_only=True),
    "qf322fp8_pre_scalar": Conversion(_F32, Elements("e4m3"), a5_only=True),
}


def scale_setter(epilogue: AccPushEpilogue) -> str | None:
    """The op that gives this conversion its scale, if it takes one."""
    return {"scalar": _SET_SCALAR, "vec": _SET_VECTOR}.get(epilogue.quant.rpartition("_")[2])


def queue_suits_epilogue(op: Site) -> Faults:
    quant, buffer = op.attr(EPILOGUE).quant, op.get(_BUFFER)
    maker = IMPORT if op.name == CUBE_SIDE else RESERVE
    if op.attr("dir_mask") != Direction.C2V:
        message = f"a queue with `{EPILOGUE}` runs only {Direction.C2V.label}; use dir_mask = 1"
        yield Fault("invalid-queue", message, "dir_mask")
    elif not op.has("nosplit"):
        yield Fault("missing-attribute", f"a queue with `{EPILOGUE}` needs `nosplit = true`")
    elif not (buffer and buffer.made_by(maker)):
        message = f"with `{EPILOGUE}`, this side needs a `{_BUFFER}` that comes from `{maker}`"
        yield Fault("invalid-queue", message)
    elif CONVERSIONS[quant].a5_only:
        yield from A5_ONLY(op, quant, EPILOGUE)


def _buffer_name(queue: Place) -> str | None:
    buffer = queue.op.get(_BUFFER)
    maker = buffer and buffer.made_by(IMPORT if queue.op.name == CUBE_SIDE else RESERVE)
    return maker.attr("name") if maker else None


def _consumer_function(producer: Place) -> Place | None:
    imports = find(producer.function, (IMPORT,), "name", _buffer_name(producer))
    maker = producer.op[_BUFFER].producer if imports else None
    return next((peer_of(place) for place in imports if place.op is maker), None)


def _other_ends(queue: Place) -> list[Place]:
    """The queues on the other core that use this one's buffer."""
    if queue.op.name == CUBE_SIDE:
        consumer = _consumer_function(queue)
        return _sharing_buffer(queue, VECTOR_SIDE, consumer) if consumer else []
    producers = _sharing_buffer(queue, CUBE_SIDE, next(queue.module_bodies()))
    return [other for other in producers if _consumer_function(other) == queue.function]


def _sharing_buffer(queue: Place, side: str, scope: Place | Body) -> list[Place]:
    others = (other for mask in Direction for other in find(scope, (side,), "dir_mask", mask))
    return [other for other in others if _buffer_name(other) == _buffer_name(queue)]


def ends_agree(queue: Place) -> Faults:
    if not (epilogue := queue.op.attr(EPILOGUE)):
        return
    others = _other_ends(queue)
    if len(others) != 1:
        message = (
            f"{len(others) or 'no'} queues on the other core use the buffer "
            f"`{_buffer_name(queue)}`, but a queue with `{EPILOGUE}` needs exactly one"
        )
        yield Fault("invalid-queue", message)
    elif (theirs := others[0].op.attr(EPILOGUE)) != epilogue:
        message = f"the other end has {theirs or 'no epilogue'}; both ends must have the same"
        yield Fault("invalid-queue", message, EPILOGUE, see=(others[0], "the other end"))


def consumer_takes_result(queue: Place) -> Faults:
    """Runs after `ends_agree`, on the vector side."""
    if not (epilogue := queue.op.attr(EPILOGUE)):
        return
    pops = with_same_id(queue, "pto.tpop_from_aic")
    if not pops:
        message = "no `pto.tpop_from_aic` reads this queue, so the type to convert to is unknown"
        yield Fault("invalid-queue", message)
        return
    tile, (producer,) = pops[0].op["tile"].type, _other_ends(queue)
    accepted, layout = (
        CONVERSIONS[epilogue.quant].result,
        epilogue.layout.removeprefix("nz2").upper(),
    )
    slot_size = min(end.op.attr("slot_size") for end in (queue, producer))
    if other := next((pop for pop in pops if pop.op["tile"].type != tile), None):
        problem = f"also as {other.op['tile'].type}; every pop must give the same type"
    elif not isinstance(tile, TileType) or (tile.space, tile.layout) != (Space.VEC, layout):
        problem = f"{epilogue.layout} gives a tile in vec with layout {layout}"
    elif element_of(tile) not in accepted:
        problem = f"{epilogue.quant} gives {accepted}"
    elif slot_size < tile.bytes:
        problem = f"that takes {in_bytes(tile.bytes)} and a `slot_size` is only {slot_size}"
    elif pushed := _inconvertible_push(producer, tile):
        problem = f"{epilogue.quant} cannot make that from the pushed {pushed.element}"
    else:
        return
    message = f"this queue is popped as {tile}, but {problem}"
    yield Fault("invalid-queue", message, see=(other or pops[0], "it is popped here"))


def _inconvertible_push(producer: Place, result: TileType) -> TileType | None:
    quant = producer.op.attr(EPILOGUE).quant
    for push in with_same_id(producer, "pto.tpush_to_aiv"):
        tile = push.op["tile"].type
        if not isinstance(tile, TileType):
            continue
        is_unconverted = quant == "no_convert" and tile.element != result.element
        if is_unconverted or element_of(tile) not in CONVERSIONS[quant].source:
            return tile
    return None


def on_converting_queue(rule: Callable[[Place, AccPushEpilogue], Faults]) -> PlaceRule:
    """A rule that holds only for the ops of a queue with an epilogue."""

    def guarded(place: Place) -> Faults:
        queue = queue_of(place)
        if queue and isinstance(epilogue := queue.op.attr(EPILOGUE), AccPushEpilogue):
            yield from rule(place, epilogue)

    return guarded


@on_converting_queue
def unsplit_if_converted(place: Place, _: AccPushEpilogue) -> Faults:
    if split := place.op.attr("split"):
        message = f"split is {split}, but a queue with `{EPILOGUE}` needs split = 0"
        yield Fault("invalid-queue", message, "split", instead="0")


@on_converting_queue
def push_suits_conversion(push: Place, epilogue: AccPushEpilogue) -> Faults:
    tile, accepted = push.op["tile"], CONVERSIONS[epilogue.quant].source
    setter = scale_setter(epilogue)
    if space_of(tile.type) is not Space.ACC:
        message = f"{tile} is {tile.type}, but a queue with `{EPILOGUE}` takes a tile in acc"
        yield Fault("memory-space", message, "tile")
    elif element_of(tile.type) not in accepted:
        message = (
            f"{tile} holds {item_type_of(tile.type)}, but {epilogue.quant} converts {accepted}"
        )
        yield Fault("element-type", message, "tile")
    elif setter and not _follows(push, setter):
        message = (
            f"{epilogue.quant} needs a scale; put a `{setter}` with id = {push.op.attr('id')} "
            "before this push, in the same block"
        )
        yield Fault("invalid-queue", message)


def _follows(push: Place, setter: str) -> bool:
    earlier = takewhile(lambda place: place != push, with_same_id(push, setter, push.name))
    return any(place.name == setter and place.block == push.block for place in earlier)


def queue_takes_this_scale(place: Place) -> Faults:
    op = place.op
    lowered = find(place.function, HANDLE_MAKERS, LOWERED_ID, op.attr("id"))
    queue = queue_of(place) or next(iter(lowered), None)
    if not queue:
        yield no_such_queue(op)
        return
    epilogue = queue.op.attr(EPILOGUE)
    if queue.op.name == VECTOR_SIDE:
        problem = "is set up for the vector core, and only the cube core sets a scale"
    elif not isinstance(epilogue, AccPushEpilogue):
        problem = f"has no `{EPILOGUE}`, so it takes no scale"
    elif (setter := scale_setter(epilogue)) != op.name:
        takes = f"`{setter}`" if setter else "no scale"
        problem = f"converts by {epilogue.quant}, which takes {takes}"
    else:
        return
    message = f"queue {op.attr('id')} {problem}"
    yield Fault("invalid-queue", message, "id", see=(queue, "the queue is set up here"))
