"""Finds the passes that a user names: ours, those that xDSL's plugins offer, or `module:Class`."""

import re
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from compiler.pipeline.manager import Pass, pass_modules
from compiler.wording import closest, did_you_mean
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

# The ops that a pipeline is anchored on, as in `func.func(`, say nothing: a pass finds its own.
_STEP = re.compile(r'[\w.]+\s*\(|([^\s(),{]+(?:\{(?:"[^"]*"|[^}])*\}?)?)')


def pipeline(text: str) -> list[str | Pass]:
    """The passes of a text such as `builtin.module(cse, unroll{factor=2}, mine:Fuse)`."""
    steps = filter(None, _STEP.findall(text))
    return [step if step in pass_modules() else wrapped(_instantiate(step)) for step in steps]


def wrapped(module_pass: "ModulePass") -> Pass:
    from compiler.interop.passes import run_module_pass

    return Pass(module_pass.name, partial(run_module_pass, module_pass))


def _instantiate(step: str) -> "ModulePass":
    from xdsl.utils.arg_spec import parse_pipeline
    from xdsl.utils.exceptions import ArgSpecParseError

    name, brace, options = step.partition("{")
    if name in pass_modules():
        raise UsageError(f"the pass `{name}` takes no options")
    cls = _imported(name) if ":" in name else _registered(name)
    try:
        return cls.from_spec(next(parse_pipeline(cls.name + brace + options)))
    except (ArgSpecParseError, ValueError) as error:
        raise UsageError(f"wrong options in `{step}`: {error}") from None


def _registered(name: str) -> "type[ModulePass]":
    from xdsl.universe import Universe

    offered = Universe.get_multiverse().all_passes
    if name not in offered:
        guess = closest(name, [*pass_modules(), *offered])
        raise UsageError(f"unknown pass `{name}`{did_you_mean(guess)}")
    return offered[name]()


def _imported(path: str) -> "type[ModulePass]":
    from xdsl.passes import ModulePass

    try:
        found = resolve_name(path)
    except Exception as error:  # importing runs the user's code
        raise UsageError(f"cannot load `{path}`: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, ModulePass) and hasattr(found, "name")):
        raise UsageError(f"`{path}` is not a subclass of xDSL's `ModulePass` with a `name`")
    return found
