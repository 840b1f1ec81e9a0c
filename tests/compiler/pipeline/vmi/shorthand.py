"""VMI kernels with their types written short, and the layouts that they are given."""

import re

from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Options
from compiler.targets.a5 import A5
from tests.support import kernel, module_of

ARGUMENTS = "%f: !pto.ptr<f32, ub>, %h: !pto.ptr<f16, ub>, %n: index"


def spelled(text):
    text = re.sub(r"<(\d+x(?:pred|b\d+))", r"!pto.vmi.mask<\1", text)
    text = re.sub(r"(?<!mask)<(\d+x)", r"!pto.vmi.vreg<\1", text)
    text = re.sub(r"\[(contiguous|deinterleaved = \d)\]", r"#pto.vmi.layout<\1>", text)
    return re.sub(r"\b(f32|f16)\*", r"!pto.ptr<\1, ub>", text)


def program(body, arguments=ARGUMENTS):
    body = f"%c1 = arith.constant 1 : index\n%c256 = arith.constant 256 : index\n{body}"
    vector = "pto.kernel, pto.kernel_kind = #pto.kernel_kind<vector>"
    return kernel(spelled(body), spelled(arguments), vector)


def assigned(body):
    """The module's ops after assignment, and the layout of each value that has a name."""
    module = module_of(program(body), "a5")
    Compilation(Options(), A5).run(["vmi-layout-assignment"], module)
    vmi = [op for op in module.nested() if op.spec.level == "vmi"]
    layouts = {r.name_hint: str(r.type.layout)[16:-1] for op in vmi for r in op.results}
    return [op.name.removeprefix("pto.vmi.") for op in vmi], layouts
