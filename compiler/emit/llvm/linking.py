"""Puts the functions of several modules into one LLVM module."""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.dialect.ir import Op
from compiler.emit.functions import Symbol, has_body, is_exported, is_kernel, symbol_of
from compiler.emit.llvm.values import symbol

_CORE_SUFFIXES = ("_mix_aiv", "_mix_aic", ".vector", ".cube")


class Linked(NamedTuple):
    names: dict[Op, str]  # the functions to write, in the order of the source
    targets: dict[Symbol, Op]  # a declaration stands for the definition of its name, if any

    def callee(self, op: Op, attribute: str = "callee") -> Op:
        target = self.targets.get(symbol_of(op, attribute))
        if target is None:
            raise op.unsupported("in LLVM IR with a function that this kind of core does not have")
        return target


def link(functions: Sequence[Op], kernel_suffix: str, public_suffix: str = "") -> Linked:
    """`public_suffix` goes on the other functions that an object exports."""
    owners: dict[str, Op] = {}  # by the name in LLVM
    first_claims: dict[str, Op] = {}  # by the name as written
    targets = {}
    for function in sorted(functions, key=_claim_order):
        written = function.string("sym_name")
        if not written or written.startswith("llvm.") or "\0" in written:
            raise function.unsupported(f"in LLVM IR with the name {written!r}")
        first = first_claims.setdefault(written, function)
        target = targets[symbol_of(function)] = function if has_body(function) else first
        if target is function:
            owners[_free_name(function, kernel_suffix, public_suffix, owners)] = function
    names = {function: symbol(name) for name, function in owners.items()}
    return Linked(
        {function: names[function] for function in functions if function in names}, targets
    )


def _claim_order(function: Op) -> tuple[bool, bool]:
    """Definitions come before declarations, and exported functions before the others."""
    return not has_body(function), not is_exported(function)


def _free_name(function: Op, kernel_suffix: str, public_suffix: str, owners: dict[str, Op]) -> str:
    name: str = function.string("sym_name")
    if is_kernel(function):
        name = name.removesuffix(kernel_suffix) + kernel_suffix
    elif is_exported(function) and has_body(function) and not name.endswith(_CORE_SUFFIXES):
        name += public_suffix
    if name in owners and (is_exported(function) or not has_body(function)):
        message = f"two functions of one core would both be exported as {name!r}"
        raise function.error("redefined-value", message, (owners[name], "this is the other"))
    while name in owners:
        name += f"_{len(owners)}"
    return name
