"""Checks who places memory: the source at level3, and the planner at the other levels."""

from collections.abc import Iterator

from compiler.chip import RESERVED_ALIGNMENT, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.views import Rebinds
from compiler.dialect.ir import Op
from compiler.dialect.tile.queues.links import RESERVE
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES
from compiler.pipeline.manager import Compilation
from compiler.wording import in_bytes


def run(module: Op, compilation: Compilation) -> None:
    check = _placed_by_source if compilation.options.level == "level3" else _left_to_planner
    for op in module.nested():
        if not (op.spec.allocates_tile or op.name == RESERVE or _readdresses(op)):
            continue
        if op.has(PLANNED_ADDRESSES):
            message = f"only the memory planner may set `{PLANNED_ADDRESSES}`"
            compilation.report(op.finding("wrong-level", message))
        else:
            compilation.report(*check(op, compilation))


def _readdresses(op: Op) -> bool:
    return isinstance(op.spec.view, Rebinds) and op.spec.view.address is not None


def _left_to_planner(op: Op, compilation: Compilation) -> Iterator[Diagnostic]:
    if op.name == RESERVE and op.has("base"):
        found, remedy = "a `base`", "write `auto = true` with no `base`"
    elif op.name != RESERVE and op.has("addr"):
        found, remedy = "an address", "drop `addr`" if op.spec.allocates_tile else "remove it"
    else:
        return
    message = (
        f"`{op.name}` gives {found}, but at {compilation.options.level} the compiler places "
        f"memory; {remedy}, or pass `--pto-level=level3`"
    )
    yield op.finding("wrong-level", message)


def _placed_by_source(op: Op, compilation: Compilation) -> Iterator[Diagnostic]:
    if _readdresses(op):
        if compilation.options.sync != "manual":
            message = (
                "automatic synchronisation cannot follow a tile that `pto.tassign` moves; "
                "write the flags by hand, or allocate a tile for each address"
            )
            yield op.finding("wrong-level", message)
    elif op.attr("autoAlloc") if op.name == RESERVE else not op.has("addr"):
        wanted = "`auto = false` and a `base`" if op.name == RESERVE else "`addr = %address`"
        message = f"at level3 the source places memory, so `{op.name}` needs {wanted}"
        yield op.finding("wrong-level", message)
    elif op.name == RESERVE:
        yield from _reserved_range(op, compilation)


def _reserved_range(op: Op, compilation: Compilation) -> Iterator[Diagnostic]:
    base, space = op.attr("base"), Space(op.attr("location"))
    capacity = compilation.arch.memories[space].size
    if base % RESERVED_ALIGNMENT:
        message = f"`base` is {base}, but must be a multiple of {in_bytes(RESERVED_ALIGNMENT)}"
        yield op.finding("alignment", message)
    elif (end := base + op.attr("size")) > capacity:
        message = f"the buffer ends at byte {end}, but {space} holds {in_bytes(capacity)}"
        yield op.finding("memory-overflow", message)
