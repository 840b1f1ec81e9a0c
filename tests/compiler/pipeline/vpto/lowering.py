"""Compiles statements in the short spelling of `run_instructions`."""

import re

from tests.support import compiled, expanded, kernel


def source(body, arguments="", kind="vector"):
    attributes = f"pto.kernel, pto.kernel_kind = #pto.kernel_kind<{kind}>"
    return kernel(expanded(body), expanded(arguments), attributes)


def lowered(body, arguments="", kind="vector"):
    return compiled(source(body, arguments, kind), "a5", backend="vpto", output="vpto")


def instructions(text):
    """The `pto` ops in order, each with those of its operands that are integer constants."""
    constants = dict(re.findall(r"(%[\w-]+) = arith.constant (-?\d+) :", text))
    return [
        (
            name,
            *(
                int(constants[value])
                for value in re.findall(r"%[\w-]+", rest)
                if value in constants
            ),
        )
        for name, rest in re.findall(r"(?m)^ *(?:%.* = )?pto\.([\w.]+)(.*)", text)
        if name not in ("castptr", "addptr")
    ]


def names(text):
    return " ".join(name for name, *_ in instructions(text))


ALL = '%all = pto.pset_b32 "PAT_ALL" : mask<b32>'
LOAD = "%v = pto.vlds @ub<f32>:0[#0:index] : ub<f32> -> vreg<64xf32>"
STORE = "pto.vsts %v, @ub<f32>:0[#64:index], %all : vreg<64xf32>, ub<f32>, mask<b32>"
VPTO = {"arch": "a5", "stage": "pipeline", "backend": "vpto"}
