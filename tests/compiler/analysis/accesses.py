"""The accesses of a few statements."""

from compiler.analysis.calls import CallGraph
from compiler.analysis.footprints import Footprints
from compiler.targets import ARCH_NAMES
from tests.compiler.pipeline.sync.kernels import program
from tests.support import module_of


def accesses(*lines, arch="a3"):
    """Those of the last op that has any."""
    (function,) = module_of(program(*lines), arch).nested("func.func")
    found = Footprints(function, ARCH_NAMES[arch], CallGraph(function.parent_op()), {}).within(
        function
    )
    return [access for access in found if access.op is found[-1].op]


def places(*lines):
    return sorted((r.start, r.end, r.is_exact) for r in accesses(*lines)[0].regions)
