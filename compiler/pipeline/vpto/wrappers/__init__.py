"""Replaces each wrapper op with the control registers and the instruction that it stands for."""

from compiler.chip import Arch
from compiler.dialect.ir import Op, ops_in
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.wrappers import copies, cube, fixpipe
from compiler.pipeline.vpto.wrappers.words import Words


def _launch(op: Op, words: Words) -> None:
    words.emit("store_vfsimt_info", op["dim_z"], op["dim_y"], op["dim_x"])
    words.op("func.call", op.all("args"), callee=op.attributes["callee"])


def _guard(op: Op, words: Words) -> None:
    saved = words.value("pto.get_ctrl")
    kept = words.compute("andi", saved, ~op.attr("controlled_bits"))
    words.emit("set_ctrl", words.compute("ori", kept, op.attr("required_bits")))
    for block in op.regions[0].blocks:
        for inner in ops_in(block):
            words.move(inner)
    words.emit("set_ctrl", saved)


_OTHERS = {"simt_launch": _launch, "ctrl_state_guard": _guard}
_EXPANSIONS = {
    f"pto.{name}": expansion
    for table in (copies.EXPANSIONS, cube.EXPANSIONS, fixpipe.EXPANSIONS, _OTHERS)
    for name, expansion in table.items()
}


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested():
        if op.name in _EXPANSIONS:
            expand(op, compilation.arch)


def expand(wrapper: Op, arch: Arch) -> None:
    _EXPANSIONS[wrapper.name](wrapper, Words(wrapper, arch))
    wrapper.remove()
