"""The table of what each op does, and the decoding of an op into a step.

Most ops are given by a decoder, which runs once for each op and returns the op's action:

    @executes("pto.addptr")
    def _addptr(op: Op) -> Action:
        size = op.element("ptr").bytes
        return lambda ptr, offset: ptr.moved(offset * size)

An action's parameters are filled by name:

    core        the running core
    ptr, ...    the op's operand of that name: None if left out, a list if variadic; one with a
                default need not be declared by the op
    given       a dictionary of the single operands that are there, by name
    *operands   all the operands, in order

The action returns the result, or a sequence of several. An action that may have to wait for another
core is a generator, and has one result at most.

Ops with regions or successors use `controls`, and work on the slots themselves.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from inspect import CO_GENERATOR, CO_VARARGS
from operator import itemgetter
from pkgutil import iter_modules
from typing import TYPE_CHECKING, TypeVar, cast

from compiler.analysis.fp4_units import mixes_units
from compiler.dialect.interfaces.encoding import encodings_of
from compiler.dialect.ir import Op
from compiler.dialect.types import ConvTileType
from compiler.simulator.machine.cores import Slots, Task, Waiting
from compiler.simulator.machine.cores import Step as Step
from compiler.simulator.machine.encodings import check_fields

if TYPE_CHECKING:
    from compiler.simulator.machine.interpreter import Function

Action = Callable[..., object]
Control = Callable[[Op, "Function"], Step]
_Source = int | list[int] | dict[str, int]  # the slots that fill one parameter of an action
Decoder = TypeVar("Decoder", bound=Callable[[Op], Action])
ControlDecoder = TypeVar("ControlDecoder", bound=Control)

NOTHING, CORE = 0, 1  # the slots that hold None and the running core
DECODERS: dict[str, Control] = {}


def controls(*names: str) -> Callable[[ControlDecoder], ControlDecoder]:
    def register(decoder: ControlDecoder) -> ControlDecoder:
        for name in names:
            if DECODERS.setdefault(name, decoder) is not decoder:
                raise ValueError(f"{name} has two decoders")
        return decoder

    return register


def executes(*names: str) -> Callable[[Decoder], Decoder]:
    def register(decoder: Decoder) -> Decoder:
        controls(*names)(lambda op, function: bind(op, function, decoder(op)))
        return decoder

    return register


def action(*names: str) -> Callable[[Action], Action]:
    """`executes`, for an action that is the same for every op."""

    def register(same: Action) -> Action:
        executes(*names)(lambda _: same)
        return same

    return register


@cache
def load_level(level: str) -> None:
    package = import_module(f"compiler.simulator.ops.{level}")
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")


def decode(op: Op, function: "Function") -> Step:
    # The threads of a SIMT section are run by the level below it.
    load_level("vpto" if op.name == "pto.section.simt" else op.spec.level)
    if op.name not in DECODERS:
        raise op.unsupported("in the simulator")
    if any(isinstance(operand.type, ConvTileType) for operand in op.operands):
        raise op.unsupported("on a convolution tile in the simulator")
    if mixes_units(op):
        raise op.unsupported("on a tile that counts FP4 values in the simulator")
    step = DECODERS[op.name](op, function)
    if encodings := encodings_of(op.spec):
        places = {name: function.slots(op.all(name)) for name in op.spec.operands}
        step = _after(lambda slots: check_fields(slots[CORE], encodings, slots, places), step)
    if op in function.scope_starts:
        step = _after(lambda slots: slots[CORE].observer.start_vector_scope(slots[CORE]), step)
    return step


def _after(check: Callable[[Slots], None], step: Step) -> Step:
    def run(slots: Slots) -> Task | None:
        check(slots)
        return step(slots)

    return run


def assign(slots: Slots, targets: Sequence[int], values: Sequence[object]) -> None:
    for slot, value in zip(targets, values, strict=True):
        slots[slot] = value


def bind(op: Op, function: "Function", action: Action) -> Step:
    """The step that calls an action with the op's operands, and keeps its results."""
    fetch, results = _fetcher(_sources(op, function, action)), function.slots(op.results)
    first = results[0] if results else NOTHING
    waiting = cast(Callable[..., Waiting[object]], action)
    giving_several = cast(Callable[..., Sequence[object]], action)

    def may_wait(slots: Slots) -> Task:
        value = yield from waiting(*fetch(slots))
        if results:
            slots[first] = value

    def no_result(slots: Slots) -> None:
        action(*fetch(slots))

    def one_result(slots: Slots) -> None:
        slots[first] = action(*fetch(slots))

    def several_results(slots: Slots) -> None:
        assign(slots, results, giving_several(*fetch(slots)))

    if action.__code__.co_flags & CO_GENERATOR:
        return may_wait
    return (no_result, one_result, several_results)[min(len(results), 2)]


def _sources(op: Op, function: "Function", action: Action) -> list[_Source]:
    code = action.__code__
    names = code.co_varnames[: code.co_argcount]
    required = len(names) - len(action.__defaults__ or ())
    sources: list[_Source] = []
    for position, name in enumerate(names):
        if name == "core":
            sources.append(CORE)
        elif name == "given":
            present = ((each, op.get(each)) for each in op.spec.operands)
            sources.append({each: function.slot(value) for each, value in present if value})
        elif position >= required and name not in op.spec.operands:
            sources.append(NOTHING)
        elif op.spec.operands[name].most == 1:
            sources.append(function.slot(op.get(name)))
        else:
            sources.append(function.slots(op.all(name)))
    if code.co_flags & CO_VARARGS:
        sources += function.slots(op.operands)
    return sources


def _fetch(slots: Slots, source: _Source) -> object:
    if isinstance(source, int):
        return slots[source]
    if isinstance(source, list):
        return [slots[at] for at in source]
    return {name: slots[at] for name, at in source.items()}


def _fetcher(sources: list[_Source]) -> Callable[[Slots], Sequence[object]]:
    singles = [at for at in sources if isinstance(at, int)]
    if len(singles) < len(sources):
        return lambda slots: [_fetch(slots, source) for source in sources]
    if len(singles) > 1:
        return itemgetter(*singles)
    # Given one index, `itemgetter` would not make a sequence.
    return itemgetter(slice(singles[0], singles[0] + 1) if singles else slice(0))
