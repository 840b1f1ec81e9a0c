"""The addresses of views and tiles."""

from typing import Any

from compiler.dialect.ir import Op
from compiler.dialect.types import PointerType
from compiler.simulator.handles.scalars import start_of
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.decoding import Action, executes


@executes("pto.tensor_view_addr", "pto.tile_buf_addr")
def _address(op: Op) -> Action:
    def as_memref(src: Any) -> Any:
        return View.dense(src.start, src.dtype, src.type.shape) if isinstance(src, Tile) else src

    return (lambda src: start_of(src)) if isinstance(op.result.type, PointerType) else as_memref
