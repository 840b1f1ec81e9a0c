"""Compiles to LLVM IR, and asks stock LLVM 19 about it."""

import re
import shutil
import subprocess

import pytest

from compiler.emit.llvm.module import emit_llvm
from compiler.targets import ARCH_NAMES
from tests.support import compiled, expanded, kernel, module_of

F32, U8, FP8 = "vreg<64xf32>", "vreg<256xui8>", "vreg<256xf8E4M3FN>"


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


def part(kind, functions):
    return f"module attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{\n{functions}\n}}\n"


def instructions(body, arguments="", attributes="", arch="a5", cann_version=""):
    """The IR of a function with these statements, with no pass run."""
    function = kernel(expanded(body), expanded(arguments), attributes)
    module = module_of(f"module {{ {part('vector', function)} }}", arch)
    return emit_llvm(module, ARCH_NAMES[arch], cann_version).text


def on_register(statement, source, result, **options):
    """Loads `%v`, makes `%r` of it under the mask `%m`, and stores that."""
    (have, have_bits), (want, want_bits) = (
        (type[:-1].split("x", 1)[1], 2048 // int(type[5:].split("x")[0]))
        for type in (source, result)
    )
    body = f"""
        pto.vecscope {{
          %m = pto.pset_b{have_bits} "PAT_H" : mask<b{have_bits}>
          %all = pto.pset_b{want_bits} "PAT_ALL" : mask<b{want_bits}>
          %v = pto.vlds %from[#0:index] : ub<{have}> -> {source}
          %r = {statement} -> {result}
          pto.vsts %r, %to[#0:index], %all : {result}, ub<{want}>, mask<b{want_bits}>
        }}
    """
    return kernel_ir(body, f"%from: ub<{have}>, %to: ub<{want}>", **options)


def assert_computes(body, results):
    """`results` holds the `%r` that `body` gives for each pair of `%a` and `%b`.

    Scalar code calls no device intrinsic, so LLVM's interpreter can run it.
    """
    ir = llvm_of(
        'func.func @f(%a: i32, %b: i32) -> i32 attributes {pto.visibility = "external"} {\n'
        f"{expanded(body)}\nreturn %r : i32\n}}"
    )
    checks = "".join(
        f"%r{n} = call i32 @f(i32 {a}, i32 {b})\n%d{n} = icmp ne i32 %r{n}, {wanted}\n"
        f"%s{n + 1} = select i1 %d{n}, i32 {n + 1}, i32 %s{n}\n"
        for n, ((a, b), wanted) in enumerate(results.items())
    )
    main = f"define i32 @main() {{\n%s0 = add i32 0, 0\n{checks}ret i32 %s{len(results)}\n}}"
    on_host = re.sub(r"(?m)^attributes (#\d).*", r"attributes \1 = { nounwind }", ir)
    done = run_tool("lli", on_host + main, "--force-interpreter")
    assert (done.returncode, done.stderr) == (0, "")


def empty_kernel(name):
    return f"func.func @{name}() attributes {{pto.kernel}} {{\n return\n}}\n"
