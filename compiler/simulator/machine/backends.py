"""Which back end the simulator follows, in the few ops whose results differ between the two."""

from typing import NamedTuple

from compiler.dialect.ir import Op
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.simulator.machine.cores import Core


class _Choice(NamedTuple):
    is_vpto: bool
    is_guess: bool = False


class _Choices(dict[Op, _Choice]):
    """By module."""


def _choice_for(core: Core) -> _Choice:
    modules = [op for op in core.op.ancestors() if op.name == "builtin.module"]
    known = core.launch.state(_Choices)
    if modules[0] not in known:
        known[modules[0]] = _choose(modules, core.launch.settings.backend)
    return known[modules[0]]


def is_for_vpto(core: Core) -> bool:
    """For a difference that changes the results only of kernels that the C++ library gets wrong."""
    return _choice_for(core).is_vpto


def follows_vpto(core: Core, difference: str) -> bool:
    """Ask only where the answer changes the result. `difference` says how, should it be a guess."""
    is_vpto, is_guess = _choice_for(core)
    if is_guess:
        message = (
            f"{difference}; the simulator follows VPTO, as the module has a `{KERNEL_KIND}`; "
            "to be sure, state `pto.backend` on the module"
        )
        core.warn("backend-dependent", message)
    return is_vpto


def has_instructions(module: Op) -> bool:
    """Whether a module has ops that only the VPTO back end compiles."""
    return any(op.spec.level in ("vpto", "vmi") and op.spec.pipe for op in module.nested())


def _choose(modules: list[Op], asked: str | None) -> _Choice:
    """`modules` lead outwards. As in `compile`, the outermost that names a back end decides."""
    named = (module.attr("pto.backend") for module in reversed(modules))
    if stated := asked or next(filter(None, named), None):
        return _Choice(stated == "vpto")
    if has_instructions(modules[0]):
        return _Choice(True)
    # The VPTO back end takes a module for each kind of core; kernels for C++ mark their functions.
    is_for_one_core = modules[0].has(KERNEL_KIND)
    return _Choice(is_for_one_core, is_guess=is_for_one_core)
