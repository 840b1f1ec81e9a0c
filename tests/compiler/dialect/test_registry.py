"""Finding declarations."""

import json
import subprocess
import sys
from pkgutil import get_data, walk_packages

import compiler.dialect
from compiler.dialect.registry import all_ops


def test_every_module_of_every_level_is_loaded():
    all_ops()
    modules = walk_packages(compiler.dialect.__path__, "compiler.dialect.")
    inside_levels = {module.name for module in modules if module.name.count(".") > 2}
    assert inside_levels
    assert inside_levels <= set(sys.modules)


def test_the_stored_list_of_modules_is_current():
    printed = subprocess.check_output([sys.executable, "-m", "compiler.dialect.op_modules"])
    stored = get_data("compiler.dialect", "op_modules.json")
    assert json.loads(printed) == json.loads(stored), "run `make generated`"
    assert set(" ".join(json.loads(stored).values()).split()) == set(all_ops())


def test_an_op_loads_no_other_family():
    script = (
        "from compiler.dialect.registry import DECLARED, lookup\n"
        "print(lookup('pto.tadd'), lookup('pto.typo'), {'pto.tsort32', 'pto.vlds'} & set(DECLARED))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "pto.tadd None set()\n"
