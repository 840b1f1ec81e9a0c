"""Completes the arguments of a launch: sizes its buffers, and picks data that stays finite."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from itertools import islice
from math import prod
from typing import NamedTuple

from compiler.analysis.execution.executor import Executor
from compiler.chip import Arch
from compiler.diagnostics import CompileError
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import Scalar, ShapedType, element_of
from compiler.rounding import ceil_div
from compiler.simulator.arguments import Number
from compiler.simulator.choosing.search import best_surveys
from compiler.simulator.choosing.survey import (
    BLOCKS,
    IN_TILES,
    Knob,
    Problem,
    Survey,
    only,
    view_end,
)
from compiler.simulator.launch import prepared, run_kernel
from compiler.simulator.machine import Settings
from compiler.simulator.numerics.elements import dtype_of, is_whole
from compiler.simulator.patterns import ZEROS, Fill, Pattern
from compiler.simulator.tensors import Tensor

_FLOAT = 0.5  # a factor or an addend of 1 or 0 would hide its op
_OPEN_ELEMENTS = 1 << 20  # for each block, of a buffer whose accesses cannot be followed
_OPEN_EXTENT = 64
_TRIAL_STEPS, _MOST_PLANS = 6_000, 6
# For floats that make a NaN or an infinity: roots and logarithms need the first, and
# exponentials of long sums the others.
_TAMER_RANGES = ((0.25, 1), (-0.0625, 0.0625), (0.001, 0.02))
_SPARSE = Pattern.counting(range(-7, 1))  # a table in which negative entries are not there


class _Trial(Enum):
    GOOD = auto()
    NON_FINITE = auto()
    FAULT = auto()


class Recipe(NamedTuple):
    """A buffer that is asked for by name. Without a shape, it gets what the kernel needs."""

    pattern: Pattern
    shape: tuple[int, ...] | None = None

    def tensor(self, parameter: Value, position: int, seed: int) -> Tensor:
        assert self.shape is not None
        element = element_of(parameter.type)
        return Tensor.of_pattern(self.pattern, self.shape, element, (seed, position))


Wish = Number | Tensor | Recipe


class ChosenLaunch(NamedTuple):
    wishes: dict[Value, Wish]  # for each parameter, in order; each recipe has its shape
    blocks: int

    def arguments(self, seed: int) -> list[Number | Tensor]:
        return [
            wish.tensor(parameter, position, seed) if isinstance(wish, Recipe) else wish
            for position, (parameter, wish) in enumerate(self.wishes.items())
        ]


def choose_launch(
    parts: Sequence[Op], arch: Arch, given: Mapping[Value, Wish], blocks: int | None, seed: int
) -> ChosenLaunch:
    """`given` has some of the kernel's parameters. Their tensors are left as they are."""
    kernel, calls = prepared(parts, arch)
    fixed: dict[Knob, range] = {BLOCKS: only(blocks)} if blocks else {}
    contents: dict[Value, Callable[[int], int]] = {}
    shapes: dict[Value, tuple[int, ...]] = {}
    for position, parameter in enumerate(kernel.parameters):
        wish = given.get(parameter)
        if isinstance(wish, Recipe | Tensor):
            if wish.shape is not None:
                shapes[parameter] = wish.shape
            if is_whole(element_of(parameter.type)):
                contents[parameter] = _reader(wish, parameter, position, seed)
        elif isinstance(wish, int):
            fixed[parameter] = only(wish)
    surveys = best_surveys(Problem(Executor(calls, arch), kernel, fixed, contents, shapes))
    trial, launches = partial(_trial, parts, arch, seed), []
    # A survey samples loops and sees no data, so a launch may yet fail, and a more modest one not.
    for survey in islice(surveys, _MOST_PLANS):
        wishes = {p: _completed(given.get(p), p, survey) for p in kernel.parameters}
        launches.append(launch := ChosenLaunch(wishes, survey.plan[BLOCKS][0]))
        if (outcome := trial(launch)) is _Trial.GOOD:
            return launch
        tamer = (each for each in _tamer(launch, given, outcome) if trial(each) is _Trial.GOOD)
        if found := next(tamer, launch if outcome is _Trial.NON_FINITE else None):
            return found
    return launches[0]


def _reader(
    wish: Recipe | Tensor, parameter: Value, position: int, seed: int
) -> Callable[[int], int]:
    if isinstance(wish, Recipe):
        wish = wish._replace(shape=wish.shape or (_OPEN_ELEMENTS,)).tensor(
            parameter, position, seed
        )
    tensor, size = wish, prod(wish.shape)
    return lambda index: int(tensor.elements(only(index))[0]) if 0 <= index < size else 0


def _completed(wish: Wish | None, parameter: Value, survey: Survey) -> Wish:
    if wish is None and isinstance(parameter.type, Scalar):
        return survey.plan[parameter][0] if is_whole(parameter.type) else _FLOAT
    if wish is None:
        wish = Recipe(_pattern(parameter, survey))
    if isinstance(wish, Recipe) and wish.shape is None:
        return wish._replace(shape=_shape(parameter, survey))
    return wish


def _pattern(parameter: Value, survey: Survey) -> Pattern:
    element, footprint = element_of(parameter.type), survey.footprints[parameter]
    if parameter in survey.tables and parameter in survey.plan:
        return Pattern.counting(survey.plan[parameter])
    is_followed = survey.is_complete and (footprint.effect or not footprint.is_open)
    if is_followed and footprint.effect and not footprint.effect.reads:
        return ZEROS  # so that what the kernel leaves out can be seen
    usual = Pattern.random(element)
    if is_whole(element) and usual.low == 0:
        return usual._replace(high=min(usual.high, survey.plan[IN_TILES][0]))
    return usual


def _shape(parameter: Value, survey: Survey) -> tuple[int, ...]:
    """That of its largest view, with as many more rows as the accesses need."""
    footprint, size = survey.footprints[parameter], dtype_of(parameter.type).itemsize
    view, end = footprint.view, footprint.end
    if isinstance(type := parameter.type, ShapedType):
        stated = tuple(_OPEN_EXTENT if extent is None else extent for extent in type.shape)
        return (
            stated if None in type.shape or prod(stated) * size >= end else (ceil_div(end, size),)
        )
    if view and view_end(view):
        end = max(end, view_end(view))
    elif footprint.is_open or not survey.is_complete:
        end = max(end, _OPEN_ELEMENTS * size * survey.plan[BLOCKS][0])
    count = max(ceil_div(end, size), 1)
    if not view or not view_end(view) or view.start or view.element_bytes != size:
        return (count,)
    strides = [int(stride or 0) for stride in view.strides]
    axes = list(zip(strides, (int(extent or 0) for extent in view.shape), strict=False))
    if not _is_dense(axes):
        axes.sort(reverse=True)  # a transposed view
    row = [extent for _, extent in axes[1:]]
    return (ceil_div(count, prod(row)), *row) if _is_dense(axes) else (count,)


def _is_dense(axes: Sequence[tuple[int, int]]) -> bool:
    """Whether these strides and extents are those of an array in C order."""
    extents = [extent for _, extent in axes]
    return all(n == 1 or stride == prod(extents[at + 1 :]) for at, (stride, n) in enumerate(axes))


def _tamer(
    launch: ChosenLaunch, given: Mapping[Value, Wish], outcome: _Trial
) -> Iterator[ChosenLaunch]:
    """The launch with other ranges for the data that is ours to choose."""
    random = {
        parameter: wish
        for parameter, wish in launch.wishes.items()
        if parameter not in given and isinstance(wish, Recipe) and wish.pattern.fill is Fill.RANDOM
    }

    def within(bounds: tuple[float, float], parameters: Sequence[Value]) -> dict[Value, Wish]:
        return {p: random[p]._replace(pattern=Pattern(Fill.RANDOM, *bounds)) for p in parameters}

    integers = [parameter for parameter in random if is_whole(element_of(parameter.type))]
    floats = [parameter for parameter in random if parameter not in integers]
    for bounds in _TAMER_RANGES if floats and outcome is _Trial.NON_FINITE else ():
        yield launch._replace(wishes=launch.wishes | within(bounds, floats))
    for bounds in ((0, 0), (1, 1)) if integers else ():
        changes = within(_TAMER_RANGES[0], floats) | within(bounds, integers)
        yield launch._replace(wishes=launch.wishes | changes)
    for parameter, wish in launch.wishes.items() if outcome is _Trial.FAULT else ():
        is_ours = parameter not in given and parameter not in random
        if is_ours and isinstance(wish, Recipe) and is_whole(element_of(parameter.type)):
            yield launch._replace(wishes={**launch.wishes, parameter: Recipe(_SPARSE, wish.shape)})


def _trial(parts: Sequence[Op], arch: Arch, seed: int, launch: ChosenLaunch) -> _Trial:
    """How the start of a run goes."""
    copies = {p: w.fresh() if isinstance(w, Tensor) else w for p, w in launch.wishes.items()}
    arguments = launch._replace(wishes=copies).arguments(seed)
    try:
        run_kernel(parts, arch, arguments, Settings(launch.blocks, _TRIAL_STEPS))
    except CompileError as error:
        if error.diagnostics[0].code != "step-limit":
            return _Trial.FAULT
    is_finite = not any(isinstance(each, Tensor) and each.has_non_finite for each in arguments)
    return _Trial.GOOD if is_finite else _Trial.NON_FINITE
