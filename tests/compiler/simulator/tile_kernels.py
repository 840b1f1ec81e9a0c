"""Builds small kernels around tile ops, and runs them."""

import re
from typing import NamedTuple

import numpy as np
import pytest

import pto_ls
from compiler.diagnostics import CompileError
from tests.support import kernel

NAMES = {
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e8m0fnu": "!pto.f8E8M0",
}
NZ, ZN = "blayout=col_major, slayout=row_major", "blayout=row_major, slayout=col_major"
DN = "blayout=col_major"


def element(dtype):
    name = np.dtype(dtype).name
    return NAMES.get(name) or name.replace("uint", "ui").replace("int", "i")


def numbers(rows, cols, dtype=np.float32, low=1, high=9, seed=0):
    return np.random.default_rng(seed).integers(low, high, (rows, cols)).astype(dtype)


def zeros(rows, cols, dtype=np.float32):
    return np.zeros((rows, cols), dtype)


class Tile(NamedTuple):
    """A tile that is loaded from an array first and, in vec, stored back to it last."""

    array: np.ndarray
    options: str = ""
    space: str = "vec"


def expand(text, types):
    """`{name}` stands for that type, `<a b>` for `%a, %b : {a}, {b}`, and `%c7` for the index 7."""

    def typed(found):
        names = found[1].split()
        return f"({', '.join(f'%{n}' for n in names)} : {', '.join(f'{{{n}}}' for n in names)})"

    text = re.sub(r"\(<([\w ]+)>\)", typed, text)
    text = re.sub(r"\{(\w+)\}", lambda found: types.get(found[1], found[0]), text)
    used = sorted(set(re.findall(r"%c(\d+)\b", text)))
    return "".join(f"%c{n} = arith.constant {n} : index\n" for n in used) + text


def on_tiles(body, arch="a5", types=(), **operands):
    """Runs `body`, where each array is a tile `%name` and a view `%name_view`, and gives the findings.

    A scalar is given as its type and value. `types` names further types.
    """
    types, parameters, arguments, before, after = dict(types), [], [], [], []
    for name, operand in operands.items():
        if isinstance(operand, tuple) and not isinstance(operand, Tile):
            types[name] = operand[0]
            parameters.append(f"%{name}: {operand[0]}")
            arguments.append(operand[1])
            continue
        array, options, space = operand if isinstance(operand, Tile) else Tile(operand)
        (rows, cols), scalar = array.shape, element(array.dtype)
        shaped = f"{rows}x{cols}x{scalar}"
        types[name] = f"!pto.tile_buf<{space}, {shaped}{', ' * bool(options)}{options}>"
        valid = re.search(r"valid=(\d+)x(\d+)", options)
        high, wide = valid.groups() if valid else (rows, cols)
        types[f"{name}_view"] = f"!pto.partition_tensor_view<{high}x{wide}x{scalar}>"
        parameters.append(f"%{name}_ptr: !pto.ptr<{scalar}>")
        arguments.append(array)
        before += [
            f"%{name}_all = pto.make_tensor_view %{name}_ptr, shape = [%c{rows}, %c{cols}], strides = [%c{cols}, %c1] : !pto.tensor_view<{shaped}>",
            f"%{name}_view = pto.partition_view %{name}_all, offsets = [%c0, %c0], sizes = [%c{high}, %c{wide}] : !pto.tensor_view<{shaped}> -> {{{name}_view}}",
        ]
        if space != "gm":
            before += [
                f"%{name} = pto.alloc_tile : {{{name}}}",
                f"pto.tload ins(<{name}_view>) outs(<{name}>)",
            ]
        if space == "vec":
            after.append(f"pto.tstore ins(<{name}>) outs(<{name}_view>)")
    text = kernel(expand("\n".join([*before, body, *after]), types), ", ".join(parameters))
    return pto_ls.run(pto_ls.parse(text, arch), "kernel", *arguments)


def fault_of(run, *arguments, **options):
    """The code and message of the one error that a run ends with."""
    with pytest.raises(CompileError) as caught:
        run(*arguments, **options)
    (found,) = caught.value.diagnostics
    return found.code, found.message


# Doubles `%n` rows of eight floats in place.
DOUBLING = kernel(
    expand(
        """%all = pto.make_tensor_view %x, shape = [%n, %c8], strides = [%c8, %c1] : !pto.tensor_view<?x?xf32>
        %tile = pto.alloc_tile : {tile}
        scf.for %row = %c0 to %n step %c1 {
          %view = pto.partition_view %all, offsets = [%row, %c0], sizes = [%c1, %c8] : !pto.tensor_view<?x?xf32> -> {view}
          pto.tload ins(<view>) outs(<tile>)
          pto.tadd ins(<tile tile>) outs(<tile>)
          pto.tstore ins(<tile>) outs(<view>)
        }""",
        {"tile": "!pto.tile_buf<vec, 1x8xf32>", "view": "!pto.partition_tensor_view<1x8xf32>"},
    ),
    "%x: !pto.ptr<f32>, %n: index",
)


def result_of(body, type, parameters="", *arguments, **options):
    """What a function with this body gives as `%r`."""
    text = f"func.func @f({parameters}) -> {type} {{\n{expand(body, {})}\nreturn %r : {type}\n}}"
    return pto_ls.run(pto_ls.parse(text), "f", *arguments, **options).results[0]
