"""What a toolchain needs for an object: LLVM IR for each kind of core, and a stub for the host."""

import re
from typing import NamedTuple, Protocol

from compiler.chip import Arch
from compiler.dialect.ir import Op, functions
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.types import F32, F64, Scalar, Type
from compiler.emit.functions import is_kernel

_INTEGERS = {1: "signed char", 8: "signed char", 16: "short", 32: "int"}  # by their bits


class DeviceCode(NamedTuple):
    processor: str  # of the chip as a whole
    modules: dict[str, str]  # LLVM IR, by the processor that it is for
    host_stub: str | None  # C++ through which the host launches the kernels; None if not wanted
    has_threads: bool


class ToolchainError(Exception):
    """A tool is missing or has failed. The message says which, and what to do."""


class Toolchain(Protocol):
    """The compiler runs no program. Whoever calls it may give it one of these."""

    @property
    def cann_version(self) -> str: ...

    def build(self, code: DeviceCode) -> None: ...


def device_code(module: Op, arch: Arch, cann_version: str, is_for_host: bool) -> DeviceCode:
    from compiler.emit.llvm.module import modules_for_objects

    has_threads = any(function.has(SIMT_ENTRY) for function in functions(module))
    stub = _host_stub(module) if is_for_host else None
    return DeviceCode(
        arch.llvm_processor, modules_for_objects(module, arch, cann_version), stub, has_threads
    )


def _host_stub(module: Op) -> str:
    """The two halves of a mixed kernel are launched as one."""
    signatures: dict[str, str] = {}
    for kernel in filter(is_kernel, functions(module)):
        name = re.sub("_mix_ai[cv]$", "", kernel.string("sym_name"))
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise kernel.unsupported(f"in an object with the name {name!r}, which C++ cannot call")
        parameters = ", ".join(_host_type(each.type) for each in kernel.body.args)
        if signatures.setdefault(name, parameters) != parameters:
            message = f"the two halves of `@{name}` are launched as one, but take other arguments"
            raise kernel.error("signature-mismatch", message)
    return "".join(
        f'extern "C" __global__ [aicore] void {name}({parameters}) {{}}\n'
        for name, parameters in signatures.items()
    )


def _host_type(type: Type) -> str:
    """Only its size and its kind of register matter."""
    if not isinstance(type, Scalar):
        return "__gm__ void *"
    return {F32: "float", F64: "double"}.get(type) or _INTEGERS.get(type.bits, "long long")
