"""The addresses of views and tiles."""

from compiler.dialect.ir import Op
from compiler.dialect.types import PointerType
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.decoding import Action, executes


@executes("pto.tensor_view_addr", "pto.tile_buf_addr")
def _address(op: Op) -> Action:
    def as_memref(src: Tile | View) -> View:
        return View.dense(src.start, src.dtype, src.type.shape) if isinstance(src, Tile) else src

    return (lambda src: src.start) if isinstance(op.result.type, PointerType) else as_memref
