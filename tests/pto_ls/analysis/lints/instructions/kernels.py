"""Kernels of VPTO instructions, which both `--check` and the simulator are given."""

import re

import numpy as np

import pto_ls
from tests.support import expanded, findings, kernel

P, R, M = "ub<f32>", "vreg<64xf32>", "mask<b32>"
_MACROS = {
    r"(%\w+) = load (\S+)( \{.*?\})?": rf"\1 = pto.vlds \2\3 : {P} -> {R}",
    r"store (%\w+), (\S+), (%\w+)": rf"pto.vsts \1, \2, \3 : {R}, {P}, {M}",
    r"fetch (\S+), (\S+), (\S+), (\S+)": r"pto.mte_gm_ub %p, \1, #0:i64, \2 nburst(\3, #0:i64, \4)"
    f" : gm<f32>, {P}, i64, i64, i64, i64, i64",
    r"send (\S+), (\S+)": r"pto.mte_ub_gm \1, %p, \2 nburst(#1:i64, #0:i64, #0:i64)"
    f" : {P}, gm<f32>, i64, i64, i64, i64",
    r"SCOPE": f'pto.vecscope {{ %all = pto.pset_b32 "PAT_ALL" : {M}\n'
    f'%few = pto.pset_b32 "PAT_VL8" : {M}\n%one = pto.vbr %x : f32 -> {R}',
    r"LOOP (\d+) by (\d+)": r"scf.for %i = #0:index to #\1:index step #\2:index {",
    r"\[(\d+)\]": r"[#\1:index]",
    r"(?<![:\w#-])(-?\d+)L": r"#\1:i64",
    r"@(\d+)": rf"@{P}:\1",
    r"DRAIN": "pto.barrier <PIPE_ALL>",
}


def source(body):
    for pattern, replacement in _MACROS.items():
        body = re.sub(pattern, replacement, body)
    function = kernel(expanded(body), "%p: !pto.ptr<f32, gm>, %x: f32", "pto.kernel")
    return f"module attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{\n{function}}}"


def checked(text, **options):
    return findings(text, "a5", "pipeline", backend="vpto", **options)


def check(body, **options):
    """Gives the findings, after comparing them with the lines that `// <- CODE` marks."""
    found = checked(text := source(body), **options)
    assert [(text.count("\n", 0, f.span.start), f.code) for f in found] == [
        (text.count("\n", 0, mark.start()), mark[1]) for mark in re.finditer(r"// <- (\S+)", text)
    ], found
    return found


def simulated(body):
    """The codes that a run reports, whether or not it gets to its end."""
    program = pto_ls.parse(source(body), arch="a5")
    try:
        found = pto_ls.run(program, "kernel", np.zeros(4096, np.float32), 1.0, races=True)
    except pto_ls.CompileError as error:
        found = error.diagnostics
    return {each.code for each in found}
