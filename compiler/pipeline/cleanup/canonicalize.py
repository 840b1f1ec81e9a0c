"""Folds constants, simplifies arithmetic and control flow, and deletes dead code.

As in MLIR, each distinct constant ends up once, at the top of its function.
"""

from xdsl.ir import Block

from compiler.dialect.attributes import number_attr
from compiler.dialect.builder import Builder, create
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op, Value, ops_in
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import Attr, Scalar
from compiler.pipeline.cleanup import arithmetic, control_flow
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation

_MOST_ROUNDS = 8  # one round does all but what the removal of loop results uncovers


def run(module: Op, compilation: Compilation) -> None:
    canonicalize(module)


def canonicalize(root: Op) -> None:
    """`root` is a module, a function, or another op that sees nothing outside it."""
    for _ in range(_MOST_ROUNDS):
        for region in root.regions:
            if region.first_block:
                folder = _ConstantFolder(region.first_block)
                for block in region.blocks:
                    folder.fold(block)
        remove_dead_code(root)
        structured = [] if root.spec.is_module else [op for op in root.nested() if op.regions]
        changed = [op for op in reversed(structured) if control_flow.drop_needless_results(op)]
        if not changed:
            return


class _ConstantFolder:
    def __init__(self, entry: Block) -> None:
        self.entry = entry
        self.constants: dict[Attr, Op] = {}
        self.is_at_top = True  # nothing but constants has been seen

    def fold(self, block: Block) -> None:
        waiting = ops_in(block)[::-1]
        while waiting:
            op = waiting.pop()
            if op.spec.is_constant:
                self._pool(op)
                continue
            self.is_at_top = False
            if op.name == CAST:
                if op.operands and types_of(op.operands) == types_of(op.results):
                    op.replace_with(*op.operands)
            elif op.spec.is_isolated:
                canonicalize(op)
            elif op.regions:
                blocks = [inner for region in op.regions for inner in region.blocks]
                inside = [nested for inner in blocks for nested in ops_in(inner)]
                if control_flow.dissolve(op):
                    waiting += [nested for nested in reversed(inside) if nested.parent is block]
                else:
                    for inner in blocks:
                        self.fold(inner)
            elif op.spec.is_pure:
                self._simplify(op)

    def _pool(self, op: Op) -> Value:
        first = self.constants.setdefault(op.attributes["value"], op)
        if first is not op and op.parent:
            op.replace_with(first.result)
        elif first is op and not (self.is_at_top and op.parent):
            if op.parent:
                op.detach()
            Builder.at_start(self.entry, op.origin).insert(op)
        return first.result

    def _simplify(self, op: Op) -> None:
        def constant(number: float, type: Scalar) -> Value:
            return self._pool(create("arith.constant", op.origin, value=number_attr(number, type)))

        if value := arithmetic.simplified(op, constant):
            op.replace_with(value)
