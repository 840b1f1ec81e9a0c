"""Compiles to LLVM IR, and asks stock LLVM 19 about it."""

import re
import shutil
import subprocess

import pytest

from tests.support import compiled, expanded, kernel


def llvm_of(text, arch="a5", **options):
    return compiled(text, arch, backend="vpto", output="llvm", **options)


def kernel_ir(body, arguments="", attributes="pto.kernel", **options):
    """`body` and `arguments` may use the short spellings of `expanded`."""
    return llvm_of(kernel(expanded(body), expanded(arguments), attributes), **options)


def calls(ir):
    """Each intrinsic call as `name(arguments)`, with `_` for an argument that is no number."""

    def argument(text):
        number = re.fullmatch(r"i\d+ (-?\d+)", text)
        return number[1] if number else "_"

    return [
        f"{name}({', '.join(map(argument, filter(None, arguments.split(', '))))})"
        for name, arguments in re.findall(r"call .*?@llvm\.hivm\.([^(]+)\((.*)\)", ir)
    ]


def run_tool(name, ir, *arguments):
    program = shutil.which(f"{name}-19")
    if program is None:
        pytest.skip(f"needs {name}-19")
    return subprocess.run([program, *arguments], input=ir, text=True, capture_output=True)


def assert_assembles(ir):
    stock = ir.replace(" simt_entry ", " cc 1000 ")
    for module in filter(None, re.split(r"(?m)^(?=; ModuleID)", stock)):
        assert run_tool("llvm-as", module, "--disable-output").stderr == ""
