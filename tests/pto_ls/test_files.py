"""How every command treats the files that it reads and writes."""

import json
import os
import resource
from pathlib import Path

import pytest

from pto_ls import files
from tests.pto_ls.cli.samples import BROKEN, FIXABLE, UNTIDY, in_process_of_its_own, reported, save
from tests.support import kernel

WRITERS = ["compile", "opt", "encode", "show cpp"]
REWRITERS = [("fmt", UNTIDY), ("--check --fix", FIXABLE)]
LATIN_NAME = os.fsdecode(b"caf\xe9.pto")


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("output", ["a.pto", "./a.pto", "symbolic", "hard"])
def test_the_output_may_not_be_the_input(pto_ls, command, output):
    save({"a.pto": UNTIDY})
    os.symlink("a.pto", "symbolic")
    os.link("a.pto", "hard")
    done = pto_ls(*command.split(), "a.pto", "-o", output)
    assert done.status == (1 if command == "compile" else 2)
    assert "would overwrite the input a.pto" in done.err
    assert Path("a.pto").read_text() == UNTIDY


@pytest.mark.parametrize(
    ("words", "stream", "mode"), [(["-o", "a.pto"], "stdin", "rb"), (["a.pto"], "stdout", "ab")]
)
def test_nor_may_it_be_by_redirection(pto_ls, words, stream, mode):
    save({"a.pto": UNTIDY})
    with open("a.pto", mode) as file:
        done = in_process_of_its_own("compile", *words, **{stream: file})
    assert b"would overwrite the input" in done.stderr
    assert Path("a.pto").read_text() == UNTIDY


def test_a_device_may_be_both(pto_ls):
    assert pto_ls("opt", os.devnull, "-o", os.devnull).status == 0


@pytest.mark.parametrize(
    ("seam", "message"), [("a.pto", "overwrite the input"), ("./a.cpp", "are the same file")]
)
def test_the_seam_file_is_neither_input_nor_output(pto_ls, seam, message):
    save({"a.pto": UNTIDY})
    done = pto_ls("compile", "a.pto", "-o", "a.cpp", "--pto-seam-ir-file", seam)
    assert message in done.err
    assert (os.listdir(), Path("a.pto").read_text()) == (["a.pto"], UNTIDY)


def test_the_seam_file_holds_every_program(pto_ls):
    text = kernel("") + "// -----\n" + kernel("").replace("@kernel", "@second")
    assert pto_ls("compile", "--pto-seam-ir-file=seam", stdin=text).status == 0
    first, second = Path("seam").read_text().split("// -----")
    assert "@kernel" in first
    assert "@second" in second


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1", "link"])
def test_a_name_for_standard_output_appends(pto_ls, output):
    save({"a.pto": UNTIDY, "log": "earlier\n"})
    os.symlink("/dev/stdout", "link")
    with open("log", "ab") as log:
        in_process_of_its_own("opt", "a.pto", "-o", output, stdout=log)
    assert Path("log").read_text() == "earlier\n" + pto_ls("opt", "a.pto").out


@pytest.mark.parametrize("output", ["loop", ".", "new/", "missing/a.pto"])
def test_what_is_no_place_for_a_file(pto_ls, output):
    os.symlink("loop", "loop")
    assert f"cannot write {output}: " in pto_ls("opt", "-o", output).err
    assert os.listdir() == ["loop"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it stands for a full disk")
@pytest.mark.parametrize(
    "line",
    [
        "compile a.pto",
        "opt a.pto -o /dev/full",
        "--check b.pto",
        "--check --format=json",
        "fmt --check",
        "explain syntax",
        "--version",
    ],
)
def test_a_full_disk_is_one_plain_error(pto_ls, line):
    save({"a.pto": UNTIDY, "b.pto": BROKEN})
    with open("/dev/full", "wb") as full:
        done = in_process_of_its_own(*line.split(), stdout=full)
    assert done.returncode == (1 if line.startswith("compile") else 2)
    assert done.stderr.endswith(b": No space left on device\n")
    assert b"Traceback" not in done.stderr


def test_output_that_fits_only_in_part_is_an_error_even_if_unbuffered(pto_ls, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    save({"a.pto": UNTIDY})
    with open("out", "wb") as out:
        done = in_process_of_its_own(
            "opt",
            "a.pto",
            stdout=out,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
        )
    assert done.stderr == b"pto-ls: error: cannot write the output: File too large\n"


@pytest.mark.parametrize(("command", "text"), REWRITERS)
def test_rewriting_keeps_hard_links(pto_ls, command, text):
    save({"a.pto": text})
    for name in "bcd":
        os.link("a.pto", f"{name}.pto")
    assert pto_ls(*command.split()).status == 0
    assert Path("a.pto").read_text() != text
    assert os.stat("a.pto").st_nlink == 4


@pytest.mark.parametrize(("command", "text"), REWRITERS)
def test_rewriting_spares_an_edit_that_was_saved_meanwhile(pto_ls, monkeypatch, command, text):
    def read_and_then_edit(path, read_bytes=files.read_bytes):
        content = read_bytes(path)
        if path == "a.pto":
            save({path: "// edited"})
        return content

    save({"a.pto": text, "b.pto": text})
    monkeypatch.setattr(files, "read_bytes", read_and_then_edit)
    done = pto_ls(*command.split())
    assert (done.status, Path("a.pto").read_text()) == (2, "// edited")
    assert "a.pto has changed since it was read" in done.err
    assert Path("b.pto").read_text() != text


@pytest.mark.parametrize(("command", "text"), REWRITERS)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32-le", "latin-1"])
def test_text_that_is_not_utf_8_is_not_rewritten(pto_ls, command, text, encoding):
    content = (text + "// é" * (encoding == "latin-1")).encode(encoding)
    save({"a.pto": content})
    done = pto_ls(*command.split())
    assert (done.status, Path("a.pto").read_bytes()) == (1, content)
    assert "[not-utf-8]" in done.out + done.err


def test_a_nul_in_a_comment_is_still_text(pto_ls):
    assert pto_ls("compile", stdin="// padded\0\0\n" + UNTIDY).status == 0


@pytest.mark.parametrize(("command", "text"), [("fmt", UNTIDY), ("--check", FIXABLE)])
def test_a_diff_has_the_bytes_that_patch_looks_for(pto_ls, command, text):
    save({LATIN_NAME: text})
    done = in_process_of_its_own(command, "--diff")
    assert done.stdout.startswith(b"--- caf\xe9.pto\n+++ caf\xe9.pto\n")


def test_a_diff_shows_the_byte_order_mark_of_the_first_line(pto_ls):
    assert "\n \ufefffunc.func" in pto_ls("fmt", "--diff", "-", stdin="\ufeff" + UNTIDY).out


@pytest.mark.parametrize("command", [*WRITERS, "--check", "check", "fmt", "run"])
@pytest.mark.parametrize("name", ["-x.pto", "--check", "-cse", "--pto-arch"])
def test_a_word_after_two_dashes_is_a_file(pto_ls, command, name):
    save({name: BROKEN.removesuffix("}\n")})
    done = pto_ls(*command.split(), "--", name)
    assert done.status == 1
    assert "is never closed" in done.out + done.err


def test_two_dashes_are_not_skipped_to_find_the_output(pto_ls):
    save({"a.pto": UNTIDY})
    assert "expected one argument" in pto_ls("opt", "-o", "--", "a.pto").err


def test_a_name_that_is_not_utf_8_is_legible_in_every_format(pto_ls):
    save({LATIN_NAME: BROKEN.replace("  return", "return")})
    assert pto_ls("--check").out.startswith(r"caf\xe9.pto:2:")
    assert reported(pto_ls("--check", "--format=json")) == [(r"caf\xe9.pto", "unknown-op")]
    assert r"file=caf\xe9.pto," in pto_ls("--check", "--format=github").out
    (result,) = json.loads(pto_ls("--check", "--format=sarif").out)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "caf%E9.pto"
    assert pto_ls("fmt", "--check").out == "caf\\xe9.pto\n"
    assert pto_ls("compile", LATIN_NAME).err.startswith(r"caf\xe9.pto:2:")
    assert r"cannot read caf\xe9.ptox" in pto_ls("opt", LATIN_NAME + "x").err
