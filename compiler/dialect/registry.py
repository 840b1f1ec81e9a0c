"""Finds an op's declaration, and loads only the module that holds it.

`op_modules.json` lists the ops of each module; `op_modules.py` writes it.
"""

import json
from functools import cache
from importlib import import_module
from pkgutil import get_data, walk_packages

from compiler.dialect.spec import DECLARED, OpSpec

_PACKAGE = "compiler.dialect"
_LEVELS = ("standard", "scalar", "tile", "vpto", "vmi")


def lookup(name: str) -> OpSpec | None:
    if name not in DECLARED and (module := _module_by_op().get(name)):
        import_module(f"{_PACKAGE}.{module}")
    return DECLARED.get(name)


@cache
def all_ops() -> dict[str, OpSpec]:
    for level in _LEVELS:
        package = import_module(f"{_PACKAGE}.{level}")
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return DECLARED


@cache
def _module_by_op() -> dict[str, str]:
    listed: dict[str, str] = json.loads(get_data(_PACKAGE, "op_modules.json") or b"")
    return {name: module for module, names in listed.items() for name in names.split()}
