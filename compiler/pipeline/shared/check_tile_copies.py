"""Refuses to move or resize a tile while a branch, loop or `select` holds it under another name.

Such an op changes the tile for all who hold it. Both back ends hand on a copy of the tile's address
and valid shape, which would miss the change. This runs once needless results have been dropped.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import cast

from xdsl.ir import Block

from compiler.analysis.calls import CallGraph
from compiler.analysis.value_flow import flows_to, merged_in
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.views import Rebinds
from compiler.dialect.ir import Op, Value, block_of, owner, producer, users
from compiler.pipeline.backends import backend_of
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    copies_of, called = cache(_copies_of), CallGraph(module).called
    for op in module.nested():
        if isinstance(view := op.spec.view, Rebinds):
            tile = _first_name(op[view.source])
            compilation.report(*islice(_missed_by(copies_of(tile), op), 1))
            is_argument = not producer(tile) and owner(tile) in called
            if is_argument and backend_of(next(owner(tile).ancestors()), compilation) == "emitc":
                message = (
                    f"`{op.name}` changes a tile that its function was given, but in C++ the "
                    "caller would miss the change; change the tile in the caller"
                )
                compilation.report(op.finding("unsupported", message))


def _missed_by(copies: Iterable[Value], change: Op) -> Iterator[Diagnostic]:
    message = (
        f"`{change.name}` changes a tile that a branch, loop or `select` has handed on, and the "
        "other name would miss the change; change it before it is handed on, or use one name"
    )
    for copy in copies:
        for user in _users_after(change, copy):
            notes = (owner(copy), "the other name is given here"), (user, "and used here")
            yield change.finding("unsupported", message, *notes)


def _first_name(tile: Value) -> Value:
    """The result of an op that moves a tile is that very tile, and no copy."""
    while (op := producer(tile)) and isinstance(view := op.spec.view, Rebinds):
        tile = op[view.source]
    return tile


def _handed_on(tile: Value) -> Iterator[Value]:
    for user in users(tile):
        yield from user.results if isinstance(user.spec.view, Rebinds) else flows_to(user, tile)


def _copies_of(tile: Value) -> list[Value]:
    """The values that control flow may make the same tile as this one."""
    if merged_in(tile):
        sources = _reached([tile], lambda value: map(_first_name, merged_in(value)))
        names = _reached(sources, _handed_on)
    else:
        # A new tile is made on each trip, so what the loop around it carries is an older one.
        home = cast(Block, block_of(tile)).parent_region()

        def is_younger(value: Value) -> bool:
            block = cast(Block, block_of(value))
            is_carried_here = block is block_of(tile) and not producer(value)
            return home is not None and home.is_ancestor(block) and not is_carried_here

        names = _reached([tile], lambda value: filter(is_younger, _handed_on(value)))
    return [name for name in names if _first_name(name) is not tile]


def _reached(starts: Iterable[Value], step: Callable[[Value], Iterable[Value]]) -> list[Value]:
    found = list(starts)
    seen = set(found)
    for value in found:
        for following in step(value):
            if following not in seen:
                seen.add(following)
                found.append(following)
    return found


def _users_after(change: Op, holder: Value) -> Iterator[Op]:
    """The ops that may use a value which was given before `change`, once that has run."""
    home, maker = cast(Block, block_of(holder)), producer(holder)
    if not (outermost := home.find_ancestor_op_in_block(change)):
        is_jumped_from = home.parent and home.parent.is_ancestor(change)
        yield from (u for u in users(holder) if is_jumped_from and not home.is_ancestor(u))
        return
    if maker and not maker.is_before_in_block(outermost):
        return
    for around in (change, *change.ancestors()):
        block = cast(Block, around.parent)
        for user in users(holder):
            beside = block.find_ancestor_op_in_block(user)
            is_later = around.is_before_in_block(beside) if beside else False
            is_elsewhere = not beside and block.parent and block.parent.is_ancestor(user)
            is_repeated = around.spec.repeats and user is not around and beside is around
            if is_later or is_elsewhere or is_repeated:
                yield user
        if around is outermost:
            return
