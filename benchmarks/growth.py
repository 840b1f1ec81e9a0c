"""Processor time on inputs that invite quadratic growth, each at two sizes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import processor_seconds

_SIZES = (2_000, 8_000)


def _every_other_line_misplaced(lines: int) -> str:
    pairs = (
        f"  %a{n} = arith.constant 1 : i32\n%b{n} = arith.constant 2 : i32\n"
        for n in range(lines // 2)
    )
    return f"func.func @long() {{\n{''.join(pairs)}  return\n}}\n"


def _aliases_between_functions(count: int) -> str:
    return "".join(f"!t{n} = i32\nfunc.func private @f{n}(!t{n})\n" for n in range(count))


def measure() -> Iterator[tuple[str, str, str]]:
    cases = (
        ("fmt --diff", "lines", _every_other_line_misplaced),
        ("--check --no-cache --stage=verify", "aliases and functions", _aliases_between_functions),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.pto")
        for command, unit, generate in cases:
            for size in _SIZES:
                path.write_text(generate(size))
                seconds = processor_seconds(*command.split(), path)
                yield f"`{command}`, {size:,} {unit}", f"{seconds:.1f} s", "linear"
