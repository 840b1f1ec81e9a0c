"""The chips that we compile for. Each file here describes one: `a5.py` defines the `Arch` `A5`.

Only this package names a chip. All else asks an `Arch` for the number or capability that it needs.
"""

from importlib import import_module
from pkgutil import iter_modules

from compiler.chip import Arch
from compiler.targets.a3 import A3
from compiler.targets.a5 import A5
from compiler.wording import one_of

ARCHES: list[Arch] = [
    getattr(import_module(f"{__name__}.{file.name}"), file.name.upper())
    for file in iter_modules(__path__)
]
DEFAULT_ARCH = A3  # where neither the user nor the module names one
VPTO_ARCH = A5  # VPTO's vector ops and our templates are written for this one

CHIP_NAMES = [name for arch in ARCHES for name in arch.chips]
ARCH_NAMES = {name: arch for arch in ARCHES for name in (*arch.chips, *arch.aliases)}


def arch_of_device(device: str) -> Arch | None:
    """The target that a `pto.device-spec` selects, if it selects any."""
    return next((arch for arch in ARCHES if device.startswith(arch.devices)), None)


def isa_label(isa: str) -> str:
    """The chips that have an instruction set, for a message."""
    return one_of((arch.label for arch in ARCHES if arch.isa == isa), "and")
