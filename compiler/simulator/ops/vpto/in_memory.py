"""Instructions that compute straight on UB: the sorts, and the `pto.ub.*` ones of A2/A3."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES, REGISTER_BLOCKS, REGISTER_BYTES
from compiler.dialect.ir import Op
from compiler.dialect.types import I16, known_space_of
from compiler.rounding import round_up
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.arithmetic import OPERATIONS
from compiler.simulator.numerics.data import Array, Data, lanewise
from compiler.simulator.numerics.elements import as_element, as_scalar, bits_dtype, dtype_of
from compiler.simulator.numerics.lanes import strided_blocks
from compiler.simulator.numerics.records import (
    RECORD,
    RUN,
    WAYS,
    merged,
    records_of,
    sorted_in_runs,
)
from compiler.simulator.ops.vpto import control


@dataclass
class _Unit:
    merged: list[int] = field(default_factory=lambda: [0] * WAYS)  # records from each list
    mask: int = -1  # a bit for each lane, or a number of elements
    mask_counts: bool = False


@executes("pto.vbitsort")
def _sort(op: Op) -> Action:
    dtype = dtype_of(op["source"].type)

    def sort(
        core: Core, destination: Pointer, source: Pointer, indices: Pointer, repeat_times: int
    ) -> None:
        shape = (repeat_times * RUN,)
        numbers = core.load(indices, bits_dtype(4), shape).values
        records = records_of(core.load(source, dtype, shape), numbers)
        core.store(destination, sorted_in_runs(records, dtype, RUN))

    return sort


@executes("pto.vmrgsort4")
def _merge(op: Op) -> Action:
    dtype = dtype_of(op["destination"].type)

    def merge(
        core: Core, destination: Pointer, count: int, config: int, given: dict[str, Any]
    ) -> None:
        repeats, stops_early = control.field(config, 0, 8), bool(control.field(config, 12, 1))
        ways = [way for way in range(WAYS) if control.field(config, 8 + way, 1)]
        sources = [(given[f"source{way}"], control.field(count, 16 * way, 16)) for way in ways]
        for turn in range(repeats if ways else 0):
            distance = turn * sum(size for _, size in sources) * RECORD.itemsize
            lists = [core.load(start.moved(distance), RECORD, (size,)) for start, size in sources]
            records, taken = merged(lists, dtype, stops_early)
            core.store(destination.moved(distance), records)
            core.state(_Unit).merged = [as_scalar(number, I16) for number in taken]

    return merge


action("pto.get_vms4_sr")(lambda core: core.state(_Unit).merged)


@action("pto.ub.set_mask")
def _set_mask(core: Core, mask0: int, mask1: int) -> None:
    core.state(_Unit).mask = mask1 << 64 | mask0 % 2**64


@executes("pto.ub.set_mask_count", "pto.ub.set_mask_norm")
def _set_mask_mode(op: Op) -> Action:
    def set_mode(core: Core) -> None:
        core.state(_Unit).mask_counts = op.name.endswith("count")

    return set_mode


def _enabled(core: Core, repeat: int, lanes: int) -> Array:
    """A row of lanes for each repeat. A mask that counts decides the repeats too."""
    unit = core.state(_Unit)
    if not unit.mask_counts:
        bits = np.array([unit.mask >> lane & 1 for lane in range(lanes)], bool)
        return np.broadcast_to(bits, (repeat % 256, lanes))
    if (count := unit.mask % 2**64) > core.block.memory(known_space_of(core.op["dst"].type)).size:
        raise Fault("invalid-value", f"the mask counts {count} elements, more than UB holds")
    return np.asarray(np.arange(round_up(count, lanes)).reshape(-1, lanes) < count)


_FUNCTIONS = {
    **{f"pto.ub.v{n}": OPERATIONS[n] for n in "add sub mul div max min and or addrelu".split()},
    **{f"pto.ub.v{n}": OPERATIONS[n] for n in "abs not relu exp sqrt rsqrt shl shr".split()},
    **{f"pto.ub.v{n}s": OPERATIONS[n] for n in "add mul max min".split()},
    "pto.ub.vln": OPERATIONS["log"],
    "pto.ub.vdup": lambda value: value,
}


@executes(*_FUNCTIONS)
def _repeated(op: Op) -> Action:
    function, dtype = _FUNCTIONS[op.name], dtype_of(op["dst"].type)
    size = dtype.itemsize

    def run(core: Core, given: dict[str, Any]) -> None:
        enabled = _enabled(core, given["repeat"], REGISTER_BYTES // size)

        def offsets(name: str) -> Array:
            given[name].aligned(BLOCK_BYTES, f"the address of `{name}`")
            row = strided_blocks(REGISTER_BLOCKS, given[f"{name}_block_stride"], size)
            step = given[f"{name}_repeat_stride"] * BLOCK_BYTES
            return np.asarray(np.arange(len(enabled))[:, None] * step + row)[enabled]

        sources = [name for name in ("src", "src0", "src1") if name in given]
        inputs = [core.gather(given[name], dtype, offsets(name)) for name in sources]
        if (bits := given.get("shift_dist", given.get("scalar"))) is not None:
            value = as_element(bits, bits_dtype(size)).view(dtype)
            inputs.append(Data(np.full(np.count_nonzero(enabled), value)))
        core.scatter(given["dst"], offsets("dst"), lanewise(function, *inputs))

    return run
