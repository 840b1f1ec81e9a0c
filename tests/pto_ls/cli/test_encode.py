import json
from pathlib import Path

import pytest

from tests.support import example, kernel


@pytest.fixture
def encode(pto_ls):
    def encode(text, *flags):
        assert pto_ls("encode", *flags, "-o", "k.ptobc", stdin=text).status == 0
        return Path("k.ptobc").read_bytes()

    return encode


def test_the_commands_read_bytecode(pto_ls, encode):
    encode(example("add"))
    generic = ("opt", "--mlir-print-op-generic")
    assert pto_ls(*generic, "k.ptobc") == pto_ls(*generic, stdin=example("add"))
    assert "TADD(" in pto_ls("compile", "k.ptobc").out
    assert pto_ls("--check", "k.ptobc").status == 0
    encode(kernel(""))
    assert pto_ls("run", "k.ptobc").status == 0


def test_an_arch_is_stored_only_if_it_is_given(encode):
    assert b"target_arch" not in encode(kernel(""))
    assert b'pto.target_arch = "a5"' in encode(kernel(""), "--pto-arch=a5")


@pytest.mark.parametrize("command", [["fmt"], ["--check", "--fix", "--unsafe-fixes"]])
def test_bytecode_is_never_overwritten_with_text(pto_ls, encode, command):
    before = encode(example("mistakes/widening"))
    done = pto_ls(*command, "k.ptobc")
    assert done.status != 0
    assert "k.ptobc is bytecode, which is never rewritten" in done.err
    assert Path("k.ptobc").read_bytes() == before


def test_findings_in_bytecode_offer_no_edits(pto_ls, encode):
    encode(example("mistakes/widening"))
    (found,) = json.loads(pto_ls("--check", "--format=json", "k.ptobc").out)
    assert (found["code"], found["fixes"]) == ("view-widening", [])


@pytest.mark.parametrize("command", ["--check", "compile", "opt", "run", "fmt", "encode"])
def test_a_truncated_file_is_reported(pto_ls, encode, command):
    Path("cut.ptobc").write_bytes(encode(example("add"))[:100])
    done = pto_ls(command, "cut.ptobc")
    assert done.status == 1
    assert "[invalid-bytecode]" in done.out + done.err


def test_two_modules_are_refused(pto_ls):
    done = pto_ls("encode", "-o", "k.ptobc", stdin=kernel("") + "// -----\n" + kernel(""))
    assert (done.status, Path("k.ptobc").exists()) == (1, False)
    assert "bytecode holds one module" in done.err
