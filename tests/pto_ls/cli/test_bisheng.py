"""Bisheng itself cannot be had, so a stand-in records its arguments, fails or hangs."""

import json
import sys
from pathlib import Path

import pytest

from tests.support import kernel

STAND_IN = f"""#!{sys.executable}
import json, os, sys, time
words, behaviour = sys.argv[1:], os.environ.get("BEHAVIOUR")
source = open(words[words.index("cce") + 1]).read() if "cce" in words else sys.stdin.read()
with open("calls", "a") as calls:
    print(json.dumps([os.path.basename(sys.argv[0]), words, source]), file=calls)
if behaviour == "hangs":
    time.sleep(60)
if behaviour == "fails":
    sys.exit("no such intrinsic")
if behaviour != "forgets":
    open(words[-1], "wb").write(b"\\x7fELF " + os.path.basename(words[-1]).encode())
"""
VECTOR = "pto.kernel_kind = #pto.kernel_kind<vector>"
FUNCTIONS = kernel("", "%p: !pto.ptr<f32, gm>, %n: i32", "pto.kernel") + kernel(
    "", attributes='pto.visibility = "external"'
).replace("@kernel", "@helper")
COMPILE = "compile", "a.pto", "--pto-arch=a5", "--pto-backend=vpto", "-o", "a.o"


@pytest.fixture
def cann(pto_ls, monkeypatch):
    Path("a.pto").write_text(f"module attributes {{{VECTOR}}} {{\n{FUNCTIONS}}}")
    home = Path("the toolkit").absolute()
    for name in ("bin/bisheng", "bin/ld.lld", "tools/bisheng_compiler/bin/bisheng"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(STAND_IN)
        (home / name).chmod(0o755)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))
    return home


def calls():
    return [json.loads(line) for line in Path("calls").read_text().splitlines()]


def test_the_default_object_holds_the_device_code_and_a_stub_for_the_host(pto_ls, cann):
    assert pto_ls(*COMPILE).status == 0
    (_, device, ir), (linker, merged, _), (_, host, stub) = calls()
    assert "--cce-aicore-arch=dav-c310-vec" in device
    assert "@kernel_mix_aiv(" in ir
    assert "@helper_mix_aiv(" in ir
    assert (linker, device[-1] in merged) == ("ld.lld", True)
    assert host[host.index("-fcce-include-aibinary") + 1] == merged[-1]
    assert "void kernel(__gm__ void *, int) {}" in stub
    assert Path("a.o").read_bytes() == b"\x7fELF host.o"


def test_a_device_object_follows_the_toolkits_release_and_the_flags(pto_ls, cann):
    (cann / "compiler").mkdir()
    (cann / "compiler/version.info").write_text("Version=9.0.0-beta.2\n")
    flags = "--emit-vpto-device-object", "--bisheng-vec-misched=on", "--Xbisheng=-a,b; c"
    assert pto_ls(*COMPILE, *flags, "--simt-fastmath").status == 0
    (_, device, ir), _ = calls()
    assert "@helper.vector(" in ir
    assert {"-a,b; c", "--cce-simt-fpmath-combine=true"} <= set(device)
    assert "--cce-aicore-vec-misched=0" not in device
    assert Path("a.o").read_bytes() == b"\x7fELF device.o"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"ASCEND_HOME_PATH": ""}, "install the CANN toolkit"),
        ({"BEHAVIOUR": "fails"}, "failed with status 1: no such intrinsic"),
        ({"BEHAVIOUR": "forgets"}, "wrote nothing"),
        ({"BEHAVIOUR": "hangs", "PTO_LS_BISHENG_TIMEOUT": "0.3"}, "was stopped after 0.3 s"),
    ],
)
def test_after_a_failure_the_earlier_object_is_still_there(
    pto_ls, cann, monkeypatch, variables, words
):
    Path("a.o").write_text("earlier")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = pto_ls(*COMPILE)
    assert (result.status, words in result.err, "[toolchain]" in result.err) == (1, True, True)
    assert Path("a.o").read_text() == "earlier"
