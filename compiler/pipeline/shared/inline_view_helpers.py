"""Inlines the functions that take or give views or tiles, which VPTO has at compile time only."""

from compiler.dialect.ir import Op, calls_in
from compiler.dialect.types import MultiTileType, TileType, ViewType
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.inline_helpers import is_tile_helper


def run(module: Op, compilation: Compilation) -> None:
    called = {call.attr("callee") for call in calls_in(module)}

    def is_wanted(function: Op) -> bool:
        signature = function.attr("function_type")
        return is_tile_helper(function) or (
            function.string("sym_name") in called
            and any(
                isinstance(type, TileType | MultiTileType | ViewType)
                for type in (*signature.inputs, *signature.outputs)
            )
        )

    inline_calls(module, is_wanted)
