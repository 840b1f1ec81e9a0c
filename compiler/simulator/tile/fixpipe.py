"""What happens to an accumulator on its way out: scaling, ReLU and conversion."""

from compiler.dialect.ir import Op
from compiler.dialect.types import Scalar
from compiler.simulator.cube import WORD, quantised
from compiler.simulator.data import Data
from compiler.simulator.elements import as_element
from compiler.simulator.machine import Core
from compiler.simulator.tiles import Tile


def column_factors(core: Core, fp: Tile, count: int) -> Data:
    return core.load(fp.start, fp.dtype, (1, count))


def drained(
    core: Core, op: Op, data: Data, target: Scalar, fp: Tile | None, word: int | None
) -> Data:
    mode = op.attr("reluPreMode")
    if mode not in ("no_relu", "normal_relu"):
        raise op.unsupported(f"with {mode} in the simulator")
    factors = None if word is None else Data(as_element(word, WORD).reshape(1, 1))
    if fp:
        factors = column_factors(core, fp, data.values.shape[1])
    return quantised(data, target, factors, mode == "normal_relu")
