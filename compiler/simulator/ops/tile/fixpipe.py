"""What happens to an accumulator on its way out: scaling, ReLU and conversion."""

from compiler.dialect.ir import Op
from compiler.dialect.types import Scalar
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.cores import Core
from compiler.simulator.numerics.cube import WORD, column_words, quantised, rectified
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import as_element


def column_factors(core: Core, fp: Tile, count: int) -> Data:
    factors = core.load(fp.start, fp.dtype, (1, count))
    return column_words(factors) if fp.dtype.itemsize == WORD.itemsize else factors


def drained(
    core: Core, op: Op, data: Data, target: Scalar, fp: Tile | None, word: int | None
) -> Data:
    mode = op.attr("reluPreMode")
    if mode not in ("no_relu", "normal_relu"):
        raise op.unsupported(f"with {mode} in the simulator")
    factors = None if word is None else Data(as_element(word, WORD).reshape(1, 1))
    if fp:
        factors = column_factors(core, fp, data.values.shape[1])
    return quantised(data, target, factors, rectified if mode == "normal_relu" else None)
