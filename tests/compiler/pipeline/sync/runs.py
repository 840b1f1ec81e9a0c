"""Synchronises a kernel, and looks at the result."""

from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Options
from compiler.targets import ARCH_NAMES
from tests.compiler.pipeline.sync.kernels import simulated
from tests.support import module_of

SYNC_OPS = ("pto.set_flag", "pto.wait_flag", "pto.barrier")


def synchronised(text, arch="a3", name="pto-insert-sync"):
    module, compilation = module_of(text, arch), Compilation(Options(), ARCH_NAMES[arch])
    compilation.run([name], module)
    return module, compilation.diagnostics


def safe(text, arch="a3", name="pto-insert-sync"):
    module, _ = synchronised(text, arch, name)
    for trips in range(6):
        assert not simulated(module, arch, trips, (trips * 2 + 1) % 3, trips % 2, trips < 3)
    return module


def waits(op):
    """Each wait as `MTE2>V`, and each barrier as its pipe."""
    return [
        (sync.attr("pipe") or f"{sync.attr('src_pipe')}>{sync.attr('dst_pipe')}").replace(
            "PIPE_", ""
        )
        for sync in op.nested("pto.wait_flag", "pto.barrier")
    ]
