"""Outside `compiler/targets/`, the source asks what a chip can do, and never which chip it is."""

import ast
import re
from pathlib import Path

import pytest

from compiler.targets import ARCH_NAMES, ARCHES

ROOT = Path(__file__).parents[3]
NAMES = {*ARCH_NAMES, *(name for arch in ARCHES for name in (arch.isa, arch.label))}
SUSPECTS = re.compile(r"targets|[\"'][aA]\d|\.isa\b|arch\.(name|label)|_ARCH\b|Arch\.")
# What tells one chip from another, with no word on why it matters.
IDENTITY = re.compile(r"(.*\.)?(_?arch\.(name|label|isa)|\w+_ARCH(\.\w+)?)")
# These compare two chips, or a chip with what the user wrote, and hold for any chip.
GENERAL = {
    "op.arch.isa != self.isa",
    "site.arch.isa not in part",
    "stated == op.arch.name",
    "arch is not DEFAULT_ARCH",
    "compilation.arch.isa != VPTO_ARCH.isa",
}


def chip_tests(source):
    nodes = list(ast.walk(ast.parse(source)))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    keys = {key for call in calls if ast.unparse(call.func) == "OnlyOn" for key in call.args}
    return [ast.unparse(node) for node in nodes if node not in keys and singles_out_a_chip(node)]


def singles_out_a_chip(node):
    match node:
        case ast.Constant(value=str(text)):
            return text in NAMES
        case ast.ImportFrom(module="compiler.targets"):
            return any(alias.name.lower() in NAMES for alias in node.names)
        case ast.ImportFrom(module=str(module)):
            return module.startswith("compiler.targets.")
        case ast.Attribute(value=ast.Name(id="Arch")):
            return True
        case ast.Compare() if ast.unparse(node) not in GENERAL:
            return any(
                IDENTITY.fullmatch(ast.unparse(side)) for side in (node.left, *node.comparators)
            )
    return False


def test_the_source_has_none():
    files = (file for package in ("compiler", "pto_ls") for file in (ROOT / package).rglob("*.py"))
    sources = {file: file.read_text() for file in files if file.parent.name != "targets"}
    assert len(sources) > 100
    found = {file: chip_tests(text) for file, text in sources.items() if SUSPECTS.search(text)}
    assert {file: tests for file, tests in found.items() if tests} == {}


@pytest.mark.parametrize(
    "source",
    [
        'stated == "a5"',
        "from compiler.targets.a5 import A5",
        "from compiler.targets import A3",
        "arch is Arch.A5",
        "w.arch is VPTO_ARCH",
        "op.arch.isa == other",
    ],
)
def test_each_way_to_write_one_is_found(source):
    assert SUSPECTS.search(source) and chip_tests(source)
