"""Turns pointers that are made from computed integers into a fixed root and an offset.

    %p = pto.castptr (%base + %i * 4096) : i64 -> !pto.ptr<f16, ub>

becomes

    %root = pto.castptr %base          // in front of the loops that do not define %base
    %p = pto.addptr %root, (%i * 2048)
"""

from compiler.analysis.integer_addresses import IntegerAddresses, outermost_loop
from compiler.analysis.integers import integers_of_ir
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, holder_of, named
from compiler.dialect.types import I64
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.addresses.scalars import remove_unused, write_sum


def run(module: Op, compilation: Compilation) -> None:
    addresses = IntegerAddresses(integers_of_ir())
    replaced = []
    for cast in module.nested("pto.castptr"):
        if split := addresses.split(cast["input"], cast.result.type):
            loop = outermost_loop(cast.ancestors(), holder_of(split.root) if split.root else None)
            early = Builder.before(loop or cast)
            early.origin = cast.origin
            start = split.root or early.constant(0, I64)
            root = early.value("pto.castptr", start, result=cast.result.type)
            here = Builder.before(cast)
            pointer = here.value("pto.addptr", root, write_sum(here, split.elements))
            replaced.append(cast["input"])
            cast.replace_with(named(pointer, cast.result.name_hint))
    remove_unused(replaced)
