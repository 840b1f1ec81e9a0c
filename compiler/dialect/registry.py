"""Finds an op's declaration, loading only the levels of the language that a program uses."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from compiler.dialect.spec import DECLARED, OpSpec

LEVELS = ("standard", "tile", "vpto", "vmi")


@cache
def _load(level: str) -> None:
    package = import_module(f"compiler.dialect.{level}")
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")


def _levels_that_may_have(name: str) -> tuple[str, ...]:
    if name.startswith("pto.vmi."):
        return ("vmi",)
    return ("tile", "vpto") if name.startswith("pto.") else ("standard",)


def lookup(name: str) -> OpSpec | None:
    if name not in DECLARED:
        for level in _levels_that_may_have(name):
            _load(level)
            if name in DECLARED:
                break
    return DECLARED.get(name)


def all_ops() -> dict[str, OpSpec]:
    for level in LEVELS:
        _load(level)
    return DECLARED
