"""Finding declarations."""

import subprocess
import sys
from pkgutil import walk_packages

import compiler.dialect
from compiler.dialect.registry import all_ops


def test_every_module_of_every_level_is_loaded():
    all_ops()
    modules = walk_packages(compiler.dialect.__path__, "compiler.dialect.")
    inside_levels = {module.name for module in modules if module.name.count(".") > 2}
    assert inside_levels
    assert inside_levels <= set(sys.modules)


def test_a_tile_op_loads_no_later_package():
    script = (
        "from compiler.dialect.registry import DECLARED, lookup\n"
        "print(lookup('pto.tadd'), {'pto.tpush_to_aiv', 'pto.vlds'} & set(DECLARED))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "pto.tadd set()\n"
