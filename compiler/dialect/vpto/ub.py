"""The `pto.ub.*` instructions of A2/A3, which compute straight on UB, with no registers.

Each runs `repeat` times over eight 32-byte blocks, on the lanes that the mask enables. Block
strides step within a repeat and repeat strides between them; both count blocks.
"""

from compiler.chip import BLOCK_BYTES, Pipe, Space
from compiler.dialect.interfaces.back_ends import ForChipsWithoutRegisters
from compiler.dialect.interfaces.encoding import widths
from compiler.dialect.interfaces.reaches import first_byte
from compiler.dialect.kinds import POINTER
from compiler.dialect.rules import in_space
from compiler.dialect.spec import VPTO_LEVEL, Family
from compiler.dialect.vpto.signatures import controls, in_order

UB = VPTO_LEVEL.family("Vector instructions on UB", pipe=Pipe.V, facts=[ForChipsWithoutRegisters()])
UB.op(
    "ub.set_mask",
    "Sets which lanes later UB instructions work on, or in count mode how many elements.",
    operands=controls("mask0 mask1"),
    syntax="$mask0, $mask1 {attrs} : !*",
)
UB.op("ub.set_mask_count", "Makes the mask a number of elements.", syntax="{attrs}")
UB.op("ub.set_mask_norm", "Makes the mask one bit for each lane.", syntax="{attrs}")


def _repeating(sources: str, words: str) -> Family:
    operands = {"dst": POINTER.write} | controls(sources, POINTER.read) | controls(words)
    steps = [word for word in words.split() if word.endswith(("repeat", "stride"))]
    return UB.family(
        reaches=dict.fromkeys(f"dst {sources}".split(), first_byte(BLOCK_BYTES)),
        facts=[widths(None, **dict.fromkeys(steps, 8))],
        operands=operands,
        syntax=in_order(operands),
        rules=[in_space(f"dst {sources}", Space.VEC)],
    )


BINARY = _repeating(
    "src0 src1",
    "repeat dst_block_stride src0_block_stride src1_block_stride "
    "dst_repeat_stride src0_repeat_stride src1_repeat_stride",
)
BINARY.op("ub.vadd", "Adds two UB buffers element by element.")
BINARY.op("ub.vsub", "Subtracts the elements of `src1` from those of `src0`, in UB.")
BINARY.op("ub.vmul", "Multiplies two UB buffers element by element.")
BINARY.op("ub.vdiv", "Divides the elements of `src0` by those of `src1`, in UB.")
BINARY.op("ub.vmax", "Takes the larger of each pair of elements of two UB buffers.")
BINARY.op("ub.vmin", "Takes the smaller of each pair of elements of two UB buffers.")
BINARY.op("ub.vand", "Takes the bitwise and of two UB buffers.")
BINARY.op("ub.vor", "Takes the bitwise or of two UB buffers.")
BINARY.op("ub.vaddrelu", "Adds two UB buffers, and turns negative sums into zero.")

_STRIDES = "repeat dst_block_stride src_block_stride dst_repeat_stride src_repeat_stride"
UNARY = _repeating("src", _STRIDES)
UNARY.op("ub.vabs", "Takes the absolute value of each element of a UB buffer.")
UNARY.op("ub.vnot", "Inverts each bit of a UB buffer.")
UNARY.op("ub.vrelu", "Turns the negative elements of a UB buffer into zero.")
UNARY.op("ub.vexp", "Raises e to each element of a UB buffer.")
UNARY.op("ub.vln", "Takes the natural logarithm of each element of a UB buffer.")
UNARY.op("ub.vsqrt", "Takes the square root of each element of a UB buffer.")
UNARY.op("ub.vrsqrt", "Takes one over the square root of each element of a UB buffer.")

# ptoas calls the scalar `shift_dist`, whether or not the op shifts.
WITH_SCALAR = _repeating("src", f"shift_dist {_STRIDES}")
WITH_SCALAR.op("ub.vadds", "Adds a scalar, given by its bits, to each element of a UB buffer.")
WITH_SCALAR.op("ub.vmuls", "Multiplies each element of a UB buffer by a scalar, given by its bits.")
WITH_SCALAR.op("ub.vmaxs", "Raises each element of a UB buffer to at least a scalar.")
WITH_SCALAR.op("ub.vmins", "Lowers each element of a UB buffer to at most a scalar.")
WITH_SCALAR.op("ub.vshl", "Shifts each element of a UB buffer left by `shift_dist` bits.")
WITH_SCALAR.op("ub.vshr", "Shifts each element of a UB buffer right by `shift_dist` bits.")

_repeating("", f"scalar {_STRIDES}").op(
    "ub.vdup", "Fills a UB buffer with a scalar, given by its bits."
)
