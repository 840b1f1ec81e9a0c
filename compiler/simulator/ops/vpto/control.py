"""Control registers: 64-bit words that the instructions after them read."""

from collections.abc import Mapping

from compiler.dialect.enums import ACC_STORE_ATOMIC_OP, ACC_STORE_ATOMIC_TYPE
from compiler.dialect.ir import Op
from compiler.dialect.types import I64, scalar
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core, Slots, Task, Wait
from compiler.simulator.machine.decoding import CORE, Action, Step, action, controls, executes
from compiler.simulator.machine.interpreter import Function
from compiler.simulator.machine.memory import Access, Extents, Pointer
from compiler.simulator.numerics.arithmetic import OPERATIONS
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import as_element, dtype_of, wrapper
from compiler.simulator.ops.standard.control_flow import region_step

# Fields of CTRL: the lowest bit, and the width.
ATOMIC_TYPE, ATOMIC_OP = (6, 3), (9, 2)
HIF8, TF32, TF32_AWAY, NO_SATURATION, KEEP_NAN = ((bit, 1) for bit in (45, 46, 47, 48, 50))
# With the first of these, the second takes the place of each conversion's own `sat`.
SATURATION_BY_CTRL, CONVERSIONS_WRAP = (60, 1), (59, 1)
# The DMA loop registers hold two fields, which divide at these bits.
LOOP_COUNT_BITS, LOOP_STRIDE_BITS = 21, 40
_PATHS = ("outtoub", "ubtoout", "outtol1")
_wrap = wrapper(I64)


def field(word: int, low: int, width: int) -> int:
    return (word >> low) & ((1 << width) - 1)


def with_field(word: int, low: int, width: int, value: int) -> int:
    mask = ((1 << width) - 1) << low
    return _wrap((word & ~mask) | (value << low))


def with_fields(word: int, fields: Mapping[tuple[int, int], int]) -> int:
    for (low, width), value in fields.items():
        word = with_field(word, low, width, value)
    return word


class Registers(dict[str, int]):
    """By the name of the op that sets each, less its `set_`."""

    def __init__(self) -> None:
        super().__init__({f"loop_size_{path}": 1 << LOOP_COUNT_BITS | 1 for path in _PATHS})
        self["ctrl"] = with_field(0, *NO_SATURATION, 1)
        self["loop3_para"] = 1
        self.pad_value = as_element(0, dtype_of(scalar("i8")))

    def __missing__(self, name: str) -> int:
        return 0


def _register(op: Op) -> str:
    return op.name.removeprefix("pto.set_")


_WORD_REGISTERS = """ctrl mte2_nz_para quant_pre relu_alpha fix_clip_relu fpc store_atomic_cfg
    pad_val_outtol1 loop_size_outtol1 loop1_stride_outtol1 loop2_stride_outtol1""".split()
_PAIR_REGISTERS = """loop3_para channel_para loop_size_outtoub loop_size_ubtoout
    loop1_stride_outtoub loop1_stride_ubtoout loop2_stride_outtoub loop2_stride_ubtoout""".split()


@executes(*(f"pto.set_{name}" for name in _WORD_REGISTERS))
def _set_word(op: Op) -> Action:
    name = _register(op)
    return lambda core, value: core.state(Registers).update({name: value})


@controls("pto.ctrl_state_guard")
def _guard(op: Op, function: Function) -> Step:
    body = region_step(op, function, op.regions[0])
    controlled, required = op.attr("controlled_bits"), op.attr("required_bits")

    def run(slots: Slots) -> Task:
        registers = slots[CORE].state(Registers)
        saved = registers["ctrl"]
        registers["ctrl"] = _wrap(saved & ~controlled | required)
        yield from body(slots) or ()
        registers["ctrl"] = saved

    return run


@executes(*(f"pto.set_{name}" for name in _PAIR_REGISTERS))
def _set_pair(op: Op) -> Action:
    """Counts come outer first. Strides come source first, in both directions."""
    name = _register(op)

    def set_pair(core: Core, first: int, second: int) -> None:
        if name.startswith("loop_size"):
            core.state(Registers)[name] = first << LOOP_COUNT_BITS | second
        else:
            core.state(Registers)[name] = second << LOOP_STRIDE_BITS | first

    return set_pair


@executes("pto.set_mov_pad_val")
def _set_padding(op: Op) -> Action:
    dtype = dtype_of(op["value"].type)

    def set_padding(core: Core, value: float) -> None:
        core.state(Registers).pad_value = as_element(value, dtype)

    return set_padding


action("pto.get_ctrl")(lambda core: core.state(Registers)["ctrl"])
action("pto.sbitset0")(lambda first, second: with_field(first, second % 64, 1, 0))
action("pto.sbitset1")(lambda first, second: with_field(first, second % 64, 1, 1))

_ATOMIC_SETTINGS = {
    "pto.set_atomic_none": (*ATOMIC_TYPE, 0),
    **{
        f"pto.set_atomic_{case}": (*ATOMIC_TYPE, n)
        for case, n in ACC_STORE_ATOMIC_TYPE.cases.items()
    },
    **{f"pto.set_atomic_{case}": (*ATOMIC_OP, n) for case, n in ACC_STORE_ATOMIC_OP.cases.items()},
}


@executes(*_ATOMIC_SETTINGS)
def _set_atomic(op: Op) -> Action:
    setting = _ATOMIC_SETTINGS[op.name]

    def set_atomic(core: Core) -> None:
        registers = core.state(Registers)
        registers["ctrl"] = with_field(registers["ctrl"], *setting)

    return set_atomic


def store_to_global(
    core: Core, start: Pointer, data: Data, strides: Extents, ctrl: int | None = None
) -> None:
    """Overwrite, or combine as CTRL says. The last axis is dense."""
    ctrl = core.state(Registers)["ctrl"] if ctrl is None else ctrl
    element = ACC_STORE_ATOMIC_TYPE.case_numbered(field(ctrl, *ATOMIC_TYPE))
    if not element or not data.values.size:
        core.store(start, data, strides)
        return
    dtype = dtype_of(scalar(element.replace("s", "i")))
    operation = ACC_STORE_ATOMIC_OP.case_numbered(field(ctrl, *ATOMIC_OP))
    if operation is None or data.values.shape[-1] * data.values.itemsize % dtype.itemsize:
        message = f"CTRL asks for an atomic store of {element}, but this cannot be one"
        raise Fault("invalid-value", message)
    data = data.bitcast(dtype)
    box = Access(start, dtype, data.values.shape, (*strides[:-1], dtype.itemsize))
    core.combine(start, box.element_offsets(), data, OPERATIONS[operation])


action("pto.mem_bar")(lambda core: core.observer.memory_barrier(core))


@action("pto.dsb")
def _no_effect() -> None:
    """The simulated core has no caches, and finishes each access before the next."""


@action("pto.dcci")
def _look_again(core: Core) -> Task:
    """A core that cleans its cache may be polling, so the others get a turn."""
    yield Wait(lambda: True, core, "its turn")
