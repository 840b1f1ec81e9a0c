import pytest

from compiler.diagnostics import CompileError
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.writer import encode_module
from compiler.frontend.limits import MOST_NESTING
from tests.compiler.emit.bytecode.harness import SAMPLES, file_of
from tests.support import kernel, module_of, printed


@pytest.mark.parametrize("name", SAMPLES)
def test_a_module_reads_back_unchanged(name):
    text = decode_module(encode_module(module_of(SAMPLES[name])))
    assert printed(text, generic=True) == printed(SAMPLES[name], generic=True)


def test_short_records_have_the_layout_of_the_format():
    constant, add = b"\x03\x20\0\0\1", b"\0\x20\0\0\0\1"
    data = file_of([constant, add], types=["i8"], constants=[b"\1\1\x7e"])
    assert "arith.constant -2 : i8\n    %0 = arith.addi" in printed(decode_module(data))
    text = kernel("%a = arith.constant -2 : i8\n%b = arith.addi %a, %a : i8")
    assert b"\x03\x20\0\0\2" in encode_module(module_of(text))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("module { module {} }", "only functions"),
        ("func.func @f() {\n cf.br ^next\n^next:\n return\n}", "targets of `cf.br`"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(text, reason):
    with pytest.raises(CompileError, match=f"unsupported: .*{reason}"):
        encode_module(module_of(text))


def test_a_file_that_would_not_open_is_not_written():
    depth = MOST_NESTING - 1  # the file adds a module around the function
    source = kernel("scf.execute_region {\n" * depth + "scf.yield }\n" * depth)
    with pytest.raises(CompileError, match="limit-exceeded: the module would not open again"):
        encode_module(module_of(source))
