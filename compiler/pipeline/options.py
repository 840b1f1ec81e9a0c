"""What a compilation is asked for."""

from dataclasses import dataclass
from typing import Literal

from compiler.chip import Arch
from compiler.targets import ARCH_NAMES
from compiler.versions import Version, added_in

_BARRIERS_BY_DEFAULT = added_in("0.70")

Level = Literal["level1", "level2", "level3"]
Backend = Literal["emitc", "vpto"]
Sync = Literal["manual", "insert", "locks", "barriers"]
# "default" is C++ or a device object; "findings" runs the back end only for what it reports.
Output = Literal["default", "pto-ir", "vpto", "llvm", "object", "findings"]


@dataclass(frozen=True)
class Options:
    arch: str | None = None  # a key of `ARCH_NAMES`; None leaves it to the module, then a3
    level: Level = "level2"  # at level3 the source places its own tiles
    backend: Backend | None = None  # None leaves it to the module, then emitc
    sync: Sync = "manual"
    output: Output = "default"
    keep_names: bool = False  # in VPTO output, whose values are otherwise numbered as by ptoas
    infer_layout: bool = True
    checks_library: bool = True  # C++ is refused for what pto-isa cannot do
    soft_post_update: bool = False
    op_fusion: bool = False  # in the VPTO back end
    memory_barriers: bool | None = None  # inside vector scopes; None leaves it to the version
    fence_all: bool = False  # a barrier between any two accesses there, whether they meet or not
    cann_version: str = ""
    version: Version | None = None  # the release of ptoas whose rules hold; None is any of them

    @property
    def chip(self) -> Arch | None:
        return ARCH_NAMES[self.arch] if self.arch else None

    @property
    def adds_memory_barriers(self) -> bool:
        if self.memory_barriers is None:
            by_default = self.version is not None and _BARRIERS_BY_DEFAULT.includes(self.version)
            return self.fence_all or by_default
        return self.fence_all or self.memory_barriers
