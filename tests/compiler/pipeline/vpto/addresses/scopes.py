"""Small vector scopes for the address passes, and what the passes make of them."""

from tests.support import compiled, expanded, kernel, printed

SPLIT, ABSORB, POST_UPDATE = ALL = [
    "pto-canonicalize-integer-address",
    "pto-absorb-addptr",
    "vpto-soft-postupdate",
]
UB = "!pto.ptr<f32, ub>"
ARGUMENTS = f"%p: {UB}, %n: index, %x: i64, %y: i64, %w: i32, %v: !pto.vreg<64xf32>"
ALL_LANES = '%all = pto.pset_b32 "PAT_ALL" : mask<b32>'


def store(pointer, offset="#0:index"):
    return f"pto.vsts %v, {pointer}[{offset}], %all : vreg<64xf32>, ub<f32>, mask<b32>\n"


def scope(body):
    return kernel(expanded(f"pto.vecscope {{\n{ALL_LANES}\n{body}\n}}"), ARGUMENTS)


def loop(body):
    return scope(f"scf.for %i = #0:index to %n step #1:index {{\n{body}\n}}")


def tidied(text, *passes):
    return compiled(text, "a5", passes=[*passes, "canonicalize"])


def is_kept(text, name):
    return compiled(text, "a5", passes=[name]) == printed(text, "a5")
