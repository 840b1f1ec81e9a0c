"""Time and memory against length, on one generated function whose statements all differ."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import cost_of

_TILE = "!pto.tile_buf<vec, 8x64xf32>"
_WINDOW = "!pto.partition_tensor_view<8x64xf32>"
_HEAD = """func.func @long(%data: !pto.ptr<f32>, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %row0 = arith.constant 0 : index
  %all = pto.make_tensor_view %data, shape = [%rows, %c64], strides = [%c64, %c1]
    : !pto.tensor_view<?x?xf32>
"""


def _step(n: int) -> str:
    return (
        f"  %row{n + 1} = arith.addi %row{n}, %c8 : index\n"
        f"  %part{n} = pto.partition_view %all, offsets = [%row{n}, %c0], sizes = [%c8, %c64]"
        f" : !pto.tensor_view<?x?xf32> -> {_WINDOW}\n"
        f"  %tile{n} = pto.alloc_tile : {_TILE}\n"
        f"  pto.tload ins(%part{n} : {_WINDOW}) outs(%tile{n} : {_TILE})\n"
        f"  pto.tstore ins(%tile{n} : {_TILE}) outs(%part{n} : {_WINDOW})\n"
    )


def measure() -> Iterator[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.pto")
        for lines in (10_000, 30_000, 100_000):
            path.write_text(_HEAD + "".join(map(_step, range(lines // 5))) + "  return\n}\n")
            for stage in ("verify", "pipeline"):
                seconds, megabytes = cost_of(
                    "--check", "--no-cache", f"--stage={stage}", path, runs=1
                )
                what = f"`--check --stage={stage}`, {lines:,} lines"
                yield what, f"{seconds:.1f} s, {megabytes:.0f} MB", "linear"
