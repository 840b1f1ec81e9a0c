"""The conversions that a SIMT thread does by its own instruction."""

from compiler.simulator.machine.decoding import executes
from compiler.simulator.ops.vpto.scalars import convert_by_instruction

executes("pto.ftof", "pto.ftoi", "pto.itof")(convert_by_instruction)
