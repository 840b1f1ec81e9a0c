"""All the arguments of a launch, from those that are given. `choose_arguments` is the way in."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral

from compiler.dialect.ir import Op, Value
from compiler.dialect.tile.runtime import QUERIES_BY_PARAMETER
from compiler.dialect.types import Scalar, element_of
from compiler.simulator.arguments import (
    Argument,
    Number,
    check_count,
    check_passable,
    given_parameters,
    launch_error,
    parameter_name,
    scalar_argument,
    tensor_argument,
)
from compiler.simulator.choosing.launches import ChosenLaunch, Recipe, Wish, choose_launch
from compiler.simulator.faults import Fault, Unsuitable
from compiler.simulator.launch import with_partner
from compiler.simulator.numerics.data import Array
from compiler.simulator.tensors import Tensor
from compiler.wording import closest, did_you_mean, one_of
from pto_ls.api.program import Kernel
from pto_ls.api.words import buffer_from, number_from
from pto_ls.flags import UsageError

# A word of the command line, a path, a number or an array. None leaves the choice to us.
Given = str | os.PathLike[str] | Argument | None
_MOST_SEEDS = 1 << 32


@dataclass(frozen=True)
class Arguments:
    """What a kernel is launched with. A run changes the tensors, so each takes `fresh()` ones."""

    values: dict[str, Number | Tensor]  # by `%name`, in the order of the parameters
    blocks: int
    seed: int
    spellings: dict[str, str]  # the word for each value; an array from Python has none
    is_chosen: bool  # in whole or in part

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: each for name, each in self.values.items() if isinstance(each, Tensor)}

    @property
    def words(self) -> list[str]:
        """What follows the file's name in a command that repeats this launch."""
        named = [
            f"{name[1:]}={self.spellings.get(name, name[1:] + '.npy')}" for name in self.values
        ]
        return [*named, f"--blocks={self.blocks}", *[f"--seed={self.seed}"] * bool(self.seed)]

    def fresh(self) -> "Arguments":
        """The same, with the tensors as they were before any run."""
        again = {name: tensor.fresh() for name, tensor in self.tensors.items()}
        return replace(self, values=self.values | again)

    def __getitem__(self, key: str | int) -> Number | Array:
        """The number or the array of a parameter, by its name or its position."""
        found = self.values[_name_of(str(key), list(self.values))]
        return found.array if isinstance(found, Tensor) else found

    def buffer_named(self, key: str, asker: str) -> str:
        """The `%name` of a buffer that an option gives by its name or its position."""
        name, tensors = _name_of(key, list(self.values)), self.tensors
        if name not in tensors:
            has = f"; it has {one_of(tensors, 'and')}" if tensors else ""
            hint = did_you_mean(closest(name, tensors)) or has
            raise UsageError(f"`{asker}` names {name}, which is no buffer of the kernel{hint}")
        return name


def choose_arguments(
    kernel: Kernel,
    given: Sequence[Given] = (),
    named: Mapping[str, Given] | None = None,
    *,
    seed: int = 0,
    blocks: int | None = None,
) -> Arguments:
    """`given` is for the first parameters, but for words like `x=ones`, which join `named`.

    Where nothing is left to choose, a launch has one block unless told. A bad word raises
    `UsageError`, and any other bad argument `CompileError`.
    """
    parts = with_partner(kernel.parts)
    by_position = [each for each in given if not _is_named(each)]
    by_name = [each.split("=", 1) for each in given if isinstance(each, str) and _is_named(each)]
    listed = given_parameters(parts, len(by_position))
    if len(by_position) > len(listed):
        check_count(parts, len(by_position))
    parameters = {parameter_name(each, at): each for at, each in enumerate(listed)}
    try:
        if blocks is not None and not (isinstance(blocks, Integral) and blocks > 0):
            raise Unsuitable(f"a launch needs 1 or more blocks, not {blocks!r}")
        if not 0 <= seed < _MOST_SEEDS:
            raise Unsuitable(f"a seed is from 0 to {_MOST_SEEDS - 1}, not {seed}")
        stated = dict(zip(parameters, by_position, strict=False))
        for key, value in [*((key, word) for key, word in by_name), *(named or {}).items()]:
            name = _parameter_named(key, list(parameters))
            if stated.get(name) is not None:
                raise Unsuitable(f"{name} is given twice")
            stated[name] = value
        return _completed(kernel, parts, parameters, stated, blocks, seed)
    except (Unsuitable, Fault) as problem:
        raise launch_error(parts, problem) from None


def _completed(
    kernel: Kernel,
    parts: Sequence[Op],
    parameters: Mapping[str, Value],
    stated: Mapping[str, Given],
    blocks: int | None,
    seed: int,
) -> Arguments:
    wishes: dict[Value, Wish] = {}
    for name, parameter in parameters.items():
        check_passable(name, parameter.type)
        if (value := stated.get(name)) is not None:
            wishes[parameter] = _wish(value, name, parameter)
    is_open = len(wishes) < len(parameters) or any(
        isinstance(wish, Recipe) and wish.shape is None for wish in wishes.values()
    )
    launch = ChosenLaunch(wishes, blocks or 1)
    if is_open:
        chosen = choose_launch(parts, kernel.arch, wishes, blocks, seed)
        every = wishes | chosen.wishes
        launch = ChosenLaunch({each: every[each] for each in parameters.values()}, chosen.blocks)
    values: dict[str, Number | Tensor] = {}
    spellings: dict[str, str] = {}
    for position, (name, parameter) in enumerate(parameters.items()):
        wish, value = launch.wishes[parameter], stated.get(name)
        if isinstance(wish, Recipe):
            spellings[name] = wish.pattern.word(wish.shape or (), element_of(parameter.type))
            with using(spellings[name], name):
                wish = wish.tensor(parameter, position, seed)
        elif isinstance(value, str | os.PathLike):
            spellings[name] = os.fspath(value)
        elif not isinstance(wish, Tensor):
            spellings[name] = str(wish)
        values[name] = wish
    return Arguments(values, launch.blocks, seed, spellings, is_open)


@contextmanager
def using(word: str, name: str) -> Iterator[None]:
    """Says which word an error is about."""
    try:
        yield
    except (Unsuitable, Fault, OSError) as problem:
        cause = (isinstance(problem, OSError) and problem.strerror) or problem
        raise UsageError(f"cannot use `{word}` for {name}: {cause}") from None


def _is_named(word: Given) -> bool:
    """A file whose name holds `=` is still a file."""
    return isinstance(word, str) and "=" in word and not os.path.exists(word)


def _name_of(key: str, names: Sequence[str]) -> str:
    by_position = {str(position): name for position, name in enumerate(names)}
    return by_position.get(key.removeprefix("%")) or "%" + key.removeprefix("%")


def _parameter_named(key: str, names: Sequence[str]) -> str:
    if (name := _name_of(key, names)) in names:
        return name
    if name[1:] in QUERIES_BY_PARAMETER:
        raise Unsuitable(f"{name} is filled in for each core; give the number of blocks instead")
    guess = closest(name, names)
    raise Unsuitable(
        f"there is no parameter {name}" + (f" (did you mean {guess}?)" if guess else "")
    )


def _wish(value: Given, name: str, parameter: Value) -> Wish:
    type, element = parameter.type, element_of(parameter.type)
    if isinstance(value, str | os.PathLike):
        with using(word := os.fspath(value), name):
            if isinstance(type, Scalar):
                value = number_from(word, type)
            elif isinstance(buffer := buffer_from(word, name, element), Recipe):
                return buffer
            else:
                value = buffer
    if isinstance(type, Scalar):
        return scalar_argument(name, type, value)
    return tensor_argument(name, type, value)
