"""Control registers, which configure the instructions that follow, and memory barriers."""

from compiler.chip import Pipe, Space
from compiler.dialect.enums import DCCI_CACHE_LINE, DCCI_DST, DSB_MEM, MEMBAR
from compiler.dialect.interfaces.back_ends import EitherBackEnd
from compiler.dialect.interfaces.costs import Fence
from compiler.dialect.interfaces.flow import Once
from compiler.dialect.kinds import I64, POINTER
from compiler.dialect.properties import INT64, enum
from compiler.dialect.rules import in_space
from compiler.dialect.spec import VPTO_LEVEL, Trait
from compiler.dialect.vpto.barriers import FencesMemory
from compiler.dialect.vpto.instructions import RunsInScope
from compiler.dialect.vpto.signatures import PAD_VALUE
from compiler.versions import added_in

CONTROL = VPTO_LEVEL.family("Control registers")
CONTROL.op(
    "get_ctrl",
    "Reads the core's CTRL register, which holds its arithmetic and atomic modes.",
    results={"result": I64},
    syntax="{attrs} : !result",
)

CONTROL.op(
    "ctrl_state_guard",
    "Runs its body with the `controlled_bits` of CTRL as in `required_bits`, then restores CTRL.",
    flow=Once(),
    attributes={"controlled_bits": INT64, "required_bits": INT64},
    regions=["body"],
    syntax="controlled_bits($controlled_bits) required_bits($required_bits) $body {attrs}",
    traits=Trait.SINGLE_BLOCK | Trait.NO_TERMINATOR,
    lifetime=added_in("0.70"),
)

WORD = CONTROL.family(operands={"value": I64}, syntax="$value {attrs} : !*")
WORD.op("set_ctrl", "Writes the core's CTRL register.")
WORD.op(
    "set_mov_pad_val",
    "Sets the value that copies from global memory to UB pad with.",
    operands={"value": PAD_VALUE},
)
WORD.op("set_pad_val_outtol1", "Sets the bits that copies from global memory to L1 pad with.")
WORD.op("set_loop_size_outtol1", "Sets the packed counts of both loops of copies to L1.")
WORD.op("set_loop1_stride_outtol1", "Sets the packed strides of the inner loop of copies to L1.")
WORD.op("set_loop2_stride_outtol1", "Sets the packed strides of the outer loop of copies to L1.")
WORD.op("set_mte2_nz_para", "Sets the matrix count and L1 strides of loads into fractals, packed.")
WORD.op("set_quant_pre", "Sets the one factor by which the fixpipe quantises.")
WORD.op("set_relu_alpha", "Sets the slope of the fixpipe's leaky ReLU.")
WORD.op("set_fix_clip_relu", "Sets the bound at which the fixpipe clips.")
WORD.op("set_fpc", "Sets where the fixpipe finds its tables of quantisation and ReLU parameters.")
WORD.op("set_store_atomic_cfg", "Sets the packed element type and operation of atomic stores.")

PAIR = CONTROL.family(operands={"first": I64, "second": I64}, syntax="$first, $second {attrs} : !*")
PAIR.op("set_loop_size_outtoub", "Sets the two loop counts of copies from global memory to UB.")
PAIR.op("set_loop1_stride_outtoub", "Sets the byte strides of the inner loop of copies to UB.")
PAIR.op("set_loop2_stride_outtoub", "Sets the byte strides of the outer loop of copies to UB.")
PAIR.op("set_loop_size_ubtoout", "Sets the two loop counts of copies from UB to global memory.")
PAIR.op("set_loop1_stride_ubtoout", "Sets the byte strides of the inner loop of copies from UB.")
PAIR.op("set_loop2_stride_ubtoout", "Sets the byte strides of the outer loop of copies from UB.")
PAIR.op("set_loop3_para", "Sets how often, and at what strides, an accumulator store repeats.")
PAIR.op("set_channel_para", "Sets the source stride of accumulator stores that transpose.")

BIT = PAIR.family(
    results={"result": I64}, syntax="$first, $second {attrs} : !* -> !result", traits=Trait.PURE
)
BIT.op("sbitset0", "Gives `first` with its bit number `second` cleared.")
BIT.op("sbitset1", "Gives `first` with its bit number `second` set.")

ATOMIC_MODE = CONTROL.family(syntax="{attrs}")
ATOMIC_MODE.op("set_atomic_none", "Makes later stores to global memory overwrite it again.")
ATOMIC_MODE.op("set_atomic_add", "Makes later stores to global memory add to what is there.")
ATOMIC_MODE.op("set_atomic_max", "Makes later stores to global memory keep the larger value.")
ATOMIC_MODE.op("set_atomic_min", "Makes later stores to global memory keep the smaller value.")
for _element in ("f16", "bf16", "f32", "s8", "s16", "s32"):
    ATOMIC_MODE.op(f"set_atomic_{_element}", f"Makes later atomic stores combine as {_element}.")

BARRIER = VPTO_LEVEL.family("Memory barriers and caches")
BARRIER.op(
    "mem_bar",
    "Orders earlier against later UB accesses of the vector and scalar units.",
    attributes={"kind": enum(MEMBAR)},
    syntax="$kind:string {attrs}",
    facts=[RunsInScope(), FencesMemory()],
    cost=Fence(),
)
BARRIER.op(
    "dsb",
    "Waits until the scalar unit's earlier accesses to the named memory are done.",
    facts=[EitherBackEnd()],
    attributes={"mem": enum(DSB_MEM)},
    syntax="$mem:string {attrs}",
    pipe=Pipe.S,
)
BARRIER.op(
    "dcci",
    "Writes back and invalidates the data cache: the line that holds `ptr`, or all of it.",
    facts=[EitherBackEnd()],
    operands={"ptr": POINTER},
    attributes={"cache": enum(DCCI_CACHE_LINE), "dst": enum(DCCI_DST).optional},
    syntax="$ptr $cache:string[?, $dst:string?] {attrs} : !*",
    pipe=Pipe.S,
    rules=[in_space("ptr", Space.GM, Space.VEC)],
)
