"""Runs the lints on a kernel in which `// <- CODE` marks each line that is warned of."""

import re

from tests.support import expanded, findings, kernel

TYPES = """
!t = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 8x64xf32>
!narrow = !pto.tile_buf<vec, 16x8xf32>
!ragged = !pto.tile_buf<vec, 16x64xf32, valid=?x64>
!open = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!tensor = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x64xf32>
"""
_MACROS = {
    r"fill (%\w+) : (\S+)": r"pto.texpands ins(%x : f32) outs(\1 : \2)",
    r"read (%\w+) : (\S+)": r"pto.tneg ins(\1 : \2) outs(\1 : \2)",
    r"at (\d+) :": r"pto.alloc_tile addr = #\1:i64 :",
    r"#(-?\d+)(?![\d:])": r"#\1:index",
}
TENSOR = "%all = pto.make_tensor_view %p, shape = [#40, #64], strides = [#64, #1] : !tensor\n"


def source(body):
    for pattern, replacement in _MACROS.items():
        body = re.sub(pattern, replacement, body)
    return TYPES + kernel(expanded(body), "%p: !pto.ptr<f32>, %x: f32, %n: index, %maybe: i1")


def lint(text, arch="a3", **options):
    level = "level3" if "addr =" in text else "level2"
    return findings(text, arch, "pipeline", level=level, sync="insert", **options)


def check(body, arch="a3", **options):
    """Gives the findings, after comparing them with the marks."""
    text = source(body)
    marks = re.finditer(r"// <- (\S+)", text)
    found = lint(text, arch, **options)
    assert sorted((text.count("\n", 0, f.span.start), f.code) for f in found) == [
        (text.count("\n", 0, mark.start()), mark[1]) for mark in marks
    ], found
    return found


def mark(code, is_faulty):
    return f"// <- {code}" if is_faulty else ""
