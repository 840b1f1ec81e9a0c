"""Gives a function that a kernel only declares the body that a file in the same folder has."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from compiler.analysis.calls import CallGraph
from compiler.diagnostics import CompileError
from compiler.dialect.ir import (
    Op,
    Origin,
    calls_in,
    declared_functions,
    functions,
    module_around,
    symbols,
)
from compiler.frontend.document import Document
from compiler.versions import Version
from pto_ls import files
from pto_ls.analysis.text.lines import Lines
from pto_ls.api.program import Kernel, Program
from pto_ls.flags import UsageError


def link_siblings(
    kernel: Kernel, path: Path, version: Version | None, helper: Callable[[Program, str], Kernel]
) -> None:
    """`helper` gives a function of another file, prepared as the kernel was."""
    sought: set[str] = set()
    while declaration := next((d for d in _missing(kernel) if _name(d) not in sought), None):
        sought.add(name := _name(declaration))
        found = dict(_defining(declaration, path, kernel, version))
        if len(found) > 1:
            first, second, *_ = (file.name for file in found)
            raise declaration.error("invalid-launch", f"`@{name}` is in both {first} and {second}")
        for file, sibling in found.items():
            try:
                linked = helper(sibling, name)
            except CompileError as error:
                message = f"`@{name}` of {file.name} cannot be run: {error}"
                raise declaration.error("invalid-launch", message) from None
            _adopt(declaration, linked, file, Lines(sibling.document.text))


def _name(function: Op) -> str:
    return function.string("sym_name")


def _missing(kernel: Kernel) -> list[Op]:
    """The declarations that the kernel calls, and that have no body anywhere in its file."""
    bodiless = [f for f in declared_functions(kernel.module) if not f.regions[0].first_block]
    if not bodiless:
        return []
    calls, defined = CallGraph(kernel.module), set(map(_name, functions(kernel.module)))
    called = {op.attr("callee") for part in kernel.parts for op in calls.ops_run_by(part)}
    return [function for function in bodiless if _name(function) in called - defined]


def _defining(
    declaration: Op, path: Path, kernel: Kernel, version: Version | None
) -> Iterator[tuple[Path, Program]]:
    name = _name(declaration)
    mention = re.compile(rf'[@"]{re.escape(name)}(?![\w$.])')
    for file in sorted(path.parent.glob("*.pto")):
        try:
            text = files.read(str(file)).text if file.is_file() and file.name != path.name else ""
        except (UsageError, CompileError):  # a file that cannot be read defines nothing
            continue
        if not mention.search(text):
            continue
        document = Document(text, kernel.arch, version=version)
        nodes = (node for node in document.nodes() if node.is_function and any(node.regions))
        if not any(node.symbol == name for node in nodes):
            continue
        if document.obstacles:
            problem = document.obstacles[0]
            line = Lines(text).range_of(problem.span)["line"]
            message = f"`@{name}` is in {file.name}, whose line {line} is wrong: {problem.message}"
            raise declaration.error("invalid-launch", message)
        yield file, Program(document)


def _adopt(declaration: Op, linked: Kernel, file: Path, lines: Lines) -> None:
    """Moves a function, and those that it calls, to where it is declared."""
    definition, module = linked.parts[0], module_around(declaration)
    assert module
    stated, real = (f.attributes["function_type"] for f in (declaration, definition))
    if stated != real:
        message = f"`@{_name(declaration)}` is declared as {stated}, but {file.name} has {real}"
        raise declaration.error("invalid-launch", message)
    moved = [op for op in CallGraph(linked.module).ops_run_by(definition) if op.spec.is_function]
    # Both files may have a function of one name, so those that come along get their file's.
    renamed = {_name(function): f"{file.stem}.{_name(function)}" for function in moved[1:]}
    own, calls = symbols(module), [call for function in moved for call in calls_in(function)]
    needed = {call.attr("callee") for call in calls} - {*map(_name, moved), *own}
    moved += [f for f in declared_functions(linked.module) if _name(f) in needed]
    for call in calls:
        call.set_attr("callee", renamed.get(call.attr("callee"), call.attr("callee")))
    span = declaration.origin.span
    declaration.remove()
    for function in moved:
        function.set_attr("sym_name", renamed.get(_name(function), _name(function)))
        for op in (function, *function.nested()):
            line = lines.range_of(op.origin.span)["line"]
            op.origin = Origin(span, elsewhere=f"{file.name}, line {line}")
        function.detach()
        if _name(function) not in symbols(module):
            module.body.add_op(function)
