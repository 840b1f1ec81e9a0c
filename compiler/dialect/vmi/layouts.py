"""How a logical value lies in registers, and the ops that change or expose that."""

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES
from compiler.dialect.fields import vmi_type
from compiler.dialect.kinds import MASK, REGISTER, VMI_MASK, VMI_VECTOR
from compiler.dialect.rules import describe, each, require, same_element, same_lanes
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import (
    MaskType,
    RegisterType,
    VmiMaskType,
    VmiVectorType,
    as_vmi,
)
from compiler.dialect.vmi.rules import VMI_VALUE, laid_out_together, same_granularity
from compiler.dialect.vmi.signatures import PURE, VECTOR_UNIT, taking
from compiler.rounding import ceil_div
from compiler.wording import counted

VmiType = VmiVectorType | VmiMaskType


def _register_lane_bits(type: VmiType) -> int:
    """A mask with a lane stride is held as a mask of wider lanes."""
    if isinstance(type, VmiVectorType):
        return type.element.bits
    assert type.bits and type.layout, f"{type} has no place in a register yet"
    return type.bits * type.layout.lane_stride


def lanes_per_register(type: VmiType) -> int:
    return REGISTER_BYTES * 8 // _register_lane_bits(type)


def register_type(type: VmiType) -> RegisterType | MaskType:
    if isinstance(type, VmiVectorType):
        return RegisterType(lanes_per_register(type), type.element)
    return MaskType(_register_lane_bits(type))


def register_count(type: VmiType) -> int:
    """How many registers hold a value that has a layout."""
    layout = type.layout
    assert layout, f"{type} has no layout"
    if layout.kind == "num_groups":
        if layout.slots:
            return ceil_div(layout.factor, layout.slots)
        return ceil_div(type.lanes, lanes_per_register(type))
    # Blocks of lanes are dealt out to `factor` parts, each of which starts a new register.
    by_blocks = layout.kind == "block_deinterleaved"
    block = BLOCK_BYTES * 8 // _register_lane_bits(type) if by_blocks else 1
    stride = layout.lane_stride if isinstance(type, VmiVectorType) else 1
    rounds, rest = divmod(type.lanes, block * layout.factor)
    count = 0
    for part in range(layout.factor):
        lanes = rounds * block + min(max(rest - part * block, 0), block)
        span = (lanes - 1) * stride + 1 if lanes else 0
        count += ceil_div(span, lanes_per_register(type))
    return count


def _laid_out(names: str) -> Rule:
    return require(names, "vmi-layout", "a type with a layout", lambda type: as_vmi(type).layout)


def _parts_hold(whole: str) -> list[Rule]:
    def parts(op: Site) -> Faults:
        type, subject = vmi_type(op[whole]), describe(whole, op[whole])
        found, count, wanted = len(op.all("parts")), register_count(type), register_type(type)
        if found != count:
            message = f"{subject} fills {counted(count, 'register')}, but `{op.name}` has {found}"
            yield Fault("operand-count", message, whole)
            return
        for name, index, part in each(op, "parts"):
            if part.type != wanted:
                message = f"part {index} is {part.type}, but {subject} is held in {wanted}"
                yield Fault("operand-type", message, name, index)
                return

    fits_a_register = require(
        whole,
        "mask-granularity",
        "a granularity that, times the lane stride, is 8, 16 or 32 bits",
        lambda type: _register_lane_bits(as_vmi(type)) in (8, 16, 32),
    )
    return [_laid_out(whole), fits_a_register, parts]


_BOTH = "source result"
CHANGES = PURE.family("Layouts", rules=[same_lanes(_BOTH)])
taking(CHANGES, source=VMI_VECTOR).op(
    "ensure_layout",
    "Gives the same vector in the result's layout.",
    rules=[same_element(_BOTH), _laid_out(_BOTH)],
)
MASK_CHANGES = taking(CHANGES, source=VMI_MASK).family(results={"result": VMI_MASK})
MASK_CHANGES.op(
    "ensure_mask_layout",
    "Gives the same mask in the result's layout.",
    rules=[same_granularity(_BOTH), _laid_out(_BOTH)],
)
MASK_CHANGES.op(
    "ensure_mask_granularity",
    "Gives the same mask for elements of another width.",
    rules=[
        require(
            _BOTH, "mask-granularity", "b8, b16 or b32", lambda mask: mask.bits, of=VmiMaskType
        ),
        laid_out_together(_BOTH),
    ],
)

REGISTERS = VECTOR_UNIT.family("Layouts")
_PARTS = {"parts": (REGISTER | MASK).variadic}
REGISTERS.op(
    "unpack",
    "Gives the registers that hold a logical vector or mask.",
    operands={"source": VMI_VALUE},
    results=_PARTS,
    rules=_parts_hold("source"),
)
REGISTERS.op(
    "pack",
    "Makes a logical vector or mask from the registers that hold it.",
    operands=_PARTS,
    results={"result": VMI_VALUE},
    rules=_parts_hold("result"),
)


class Generator:
    """For `facts`: from scalar operands, the op makes its result equally well in any layout."""


class MaskLogic:
    """For `facts`: the op also combines masks lane by lane, which then share one granularity."""
