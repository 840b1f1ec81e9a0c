"""Finds an op's declaration, loading only as many packages of them as that takes."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from compiler.dialect.spec import DECLARED, OpSpec

_TILE = ("tile.storage", "tile.movement", "tile.vector", "tile", "tile.queues")
_VPTO = ("vpto.vector", "vpto", "vpto.cube", "vpto.simt")
# By how an op's name starts, the packages that may declare it: the most used come first.
_PACKAGES = {"pto.vmi.": ("vmi",), "pto.": (*_TILE, "scalar", *_VPTO), "": ("standard",)}


@cache
def _load(name: str) -> None:
    package = import_module(f"compiler.dialect.{name}")
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")


def lookup(name: str) -> OpSpec | None:
    if name not in DECLARED:
        prefix = next(filter(name.startswith, _PACKAGES))
        for package in _PACKAGES[prefix]:
            _load(package)
            if name in DECLARED:
                break
    return DECLARED.get(name)


def all_ops() -> dict[str, OpSpec]:
    for packages in _PACKAGES.values():
        for package in packages:
            _load(package)
    return DECLARED
