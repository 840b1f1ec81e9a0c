"""Replaces each wrapper op with the control registers and the instruction that it stands for."""

from compiler.chip import Arch
from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.wrappers import copies, cube, fixpipe
from compiler.pipeline.vpto.wrappers.words import Words


def _launch(op: Op, words: Words) -> None:
    words.emit("store_vfsimt_info", op["dim_z"], op["dim_y"], op["dim_x"])
    words.op("func.call", op.all("args"), callee=op.attributes["callee"])


_EXPANSIONS = {
    f"pto.{name}": expansion
    for table in (copies.EXPANSIONS, cube.EXPANSIONS, fixpipe.EXPANSIONS, {"simt_launch": _launch})
    for name, expansion in table.items()
}


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested():
        if op.name in _EXPANSIONS:
            expand(op, compilation.arch)


def expand(wrapper: Op, arch: Arch) -> None:
    _EXPANSIONS[wrapper.name](wrapper, Words(wrapper, arch))
    wrapper.remove()
