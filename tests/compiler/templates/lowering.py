"""Runs a kernel as it is written and as VPTO, and compares what the two leave in memory."""

import re

import numpy as np

import pto_ls
from compiler.dialect.types import scalar
from compiler.simulator.numerics.elements import dtype_of
from tests.support import compiled, kernel

VPTO = {"backend": "vpto", "level": "level3", "output": "vpto"}
DN = ", blayout=col_major"


def on_vector_core(functions):
    return f"module attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{\n{functions}}}\n"


def with_constants(body):
    """`#3` stands for a constant index, and `#3:i32` for one of that type."""
    pattern = r"#(-?\d+(?:\.\d+)?)(?::(\w+))?"
    names = {}

    def name(found):
        return names.setdefault((found[1], found[2] or "index"), f"%k{len(names)}")

    body = re.sub(pattern, name, body)
    return "".join(f"{k} = arith.constant {n} : {t}\n" for (n, t), k in names.items()) + body


def lowered(text):
    """Only the end result is verified, by whoever reads it: after each pass would be slow."""
    return compiled(text, "a5", verify=False, **VPTO)


def both_results(text, *arguments):
    results = []
    for program in (text, lowered(text)):
        copies = [given.copy() if isinstance(given, np.ndarray) else given for given in arguments]
        warnings = pto_ls.run(pto_ls.parse(program, arch="a5"), "kernel", *copies)
        assert program is text or "misaligned-access" not in {found.code for found in warnings}
        results.append([copy for copy in copies if isinstance(copy, np.ndarray)])
    return results


def _parts(tile):
    rows, cols, element = re.match(r"(\d+)x(\d+)x([^,]+)", tile).groups()
    return int(rows), int(cols), element


def around(op, **tiles):
    """A kernel that loads all of each tile, valid or not, runs `op`, and stores them all again.

    A tile is written as `4x8xf32, valid=?x3`. Each `?` is the argument `%rows` or `%cols`.
    In `op`, `ins(a, b)` and `outs(c)` get their types.
    """
    types = {name: f"!pto.tile_buf<vec, {tile}>" for name, tile in tiles.items()}
    before, after = [], []
    for number, (name, tile) in enumerate(tiles.items()):
        rows, cols, element = _parts(tile)
        whole = re.sub(r", (valid=[^,>]+|pad=\d)", "", types[name])
        shape, address = f"{rows}x{cols}x{element}", f"addr = #{number * 40960}:i64"
        strides = f"#1, #{rows}" if DN in tile else f"#{cols}, #1"
        valid = "valid_row = %rows " * ("=?x" in tile) + "valid_col = %cols" * ("x?" in tile)
        part = f"%{name}_part : !pto.partition_tensor_view<{shape}>"
        before += [
            f"%{name}_view = pto.make_tensor_view %{name}_gm, shape = [#{rows}, #{cols}], "
            f"strides = [{strides}] : !pto.tensor_view<{shape}>",
            f"%{name}_part = pto.partition_view %{name}_view, offsets = [#0, #0], "
            f"sizes = [#{rows}, #{cols}] : !pto.tensor_view<{shape}>",
            f"%{name}_all = pto.alloc_tile {address} : {whole}",
            f"%{name} = pto.alloc_tile {address} {valid} : {types[name]}",
            f"pto.tload ins({part}) outs(%{name}_all : {whole})",
        ]
        after += [f"pto.tstore ins(%{name}_all : {whole}) outs({part})"] * (name != "tmp")

    def typed(found):
        given = found[2].split(", ")
        names = ", ".join(f"%{value}" if value in types else value for value in given)
        listed = ", ".join(types.get(value) or (value + ":index").split(":")[1] for value in given)
        return f"{found[1]}({names}{found[3] or ''} : {listed})"

    op = re.sub(r"(ins|outs)\(([^(){}]*?)( \{[^}]*\})?\)", typed, op)
    op = re.sub(r"\{(\w+)\}", lambda found: types.get(found[1], found[0]), op)
    pointers = [f"%{name}_gm: !pto.ptr<{_parts(tile)[2]}>" for name, tile in tiles.items()]
    body = with_constants("\n".join([*before, op, *after]))
    return on_vector_core(kernel(body, ", ".join([*pointers, "%rows: index", "%cols: index"])))


def _random(generator, tile):
    rows, cols, element = _parts(tile)
    type, count = scalar(element), rows * cols
    if type.is_low_precision:
        return generator.integers(0, 0x70, count, np.uint8)
    signs = 1 if type.is_unsigned else generator.choice([-1, 1], count)
    return (signs * generator.uniform(1, 9, count)).astype(dtype_of(type))


def check(op, *, given=None, valid=(3, 70), rtol=0.0, bits=None, **tiles):
    """Both levels leave the same in all of every tile. `given` has the inputs that are not random.

    `bits` limits the comparison of `dst` to that many leading bits of each row.
    """
    generator = np.random.default_rng(0)
    inputs = {name: _random(generator, tile) for name, tile in tiles.items()}
    for name, values in (given or {}).items():
        inputs[name] = np.resize(values, inputs[name].size).astype(inputs[name].dtype)
    wanted, found = both_results(around(op, **tiles), *inputs.values(), *valid)
    assert any(a.tobytes() != b.tobytes() for a, b in zip(wanted, inputs.values(), strict=True))
    for (name, tile), want, got in zip(tiles.items(), wanted, found, strict=True):
        if bits and name == "dst":
            want, got = (a.reshape(_parts(tile)[0], -1)[:, : bits // 8] for a in (want, got))
        if rtol:
            np.testing.assert_allclose(got.astype("f8"), want.astype("f8"), rtol, err_msg=name)
        else:
            np.testing.assert_array_equal(got.view(np.uint8), want.view(np.uint8), name)


PRECISE = "{precisionType = #pto<%s_precision high_precision>}"


def binary(op, tile, suffix="", **options):
    check(f"pto.{op} ins(a, b) outs(dst) {suffix}", a=tile, b=tile, dst=tile, **options)
