import os
import subprocess
from pathlib import Path

from pto_ls.cli.shim import launcher_for
from tests.pto_ls.cli.samples import in_process_of_its_own
from tests.support import example, statement


def test_the_shim_is_a_ptoas(pto_ls):
    assert pto_ls("shim", "my $tools").status == 0
    Path("a.pto").write_text(example("softmax"))
    command = [
        "my $tools/ptoas",
        "a.pto",
        "-o",
        "a.cpp",
        "--enable-insert-sync",
        "--pto-level=level3",
        "--pto-arch",
        "a3",
    ]
    subprocess.run(command, check=True)
    assert '#include "pto/pto-inst.hpp"' in Path("a.cpp").read_text()
    assert subprocess.check_output([command[0], "--version"], text=True).startswith(
        "ptoas 0.77 (pto-ls "
    )
    Path("ptoas").write_text("the real one")
    assert (pto_ls("shim", ".").status, Path("ptoas").read_text()) == (2, "the real one")


def test_a_shim_for_one_release_says_so_and_has_its_rules(pto_ls):
    def ptoas(folder, *words, text=""):
        return subprocess.run(
            [f"{folder}/ptoas", *words], input=text, capture_output=True, text=True
        )

    old = statement("%x = pto.load_scalar %p[%i] : {p} -> f32", p="!pto.ptr<f32>", i="index")
    assert pto_ls("shim", "any").status == pto_ls("shim", "one", "--ptoas-version=0.64").status == 0
    assert ptoas("one", "--version").stdout.startswith("ptoas 0.64 (pto-ls ")
    assert "[wrong-version]" in ptoas("one", text=old).stderr
    assert ptoas("any", text=old).returncode == 0
    assert pto_ls("shim", "bad", "--ptoas-version=new").status == 2
    assert not Path("bad").exists()


def test_the_advice_has_the_very_name_of_the_folder(pto_ls):
    done = in_process_of_its_own("shim", "--", os.fsdecode(b"-caf\xe9"))
    assert done.stdout.endswith(b"/-caf\xe9'\n")


def test_a_launcher_that_is_written_again_keeps_its_mode(pto_ls):
    pto_ls("shim", ".")
    os.chmod("ptoas", 0o750)
    assert (pto_ls("shim", ".").status, os.stat("ptoas").st_mode & 0o777) == (0, 0o750)


def test_the_shim_takes_what_newer_pypto_passes_for_a_helper(pto_ls):
    pto_ls("shim", ".")
    flags = (
        "--pto-arch=a5 --pto-backend=vpto --vmi-fastmath=false --emit-vpto-llvm-ir "
        "--vpto-scheduler=on --enable-vecscope-mem-bar=true --vpto-fix-vfsimt-size=auto "
        "--bisheng-vec-misched=on --enable-bufid_sync -o -"
    )
    output = subprocess.check_output(["./ptoas", *flags.split()], input=example("add"), text=True)
    assert "llvm.hivm.vadd" in output


def test_the_windows_launcher_is_a_batch_file_that_runs_cold(monkeypatch):
    monkeypatch.setattr("sys.executable", r"C:\100% R&D\python.exe")
    launcher = launcher_for("win32", r"C:\my tools", ["--ptoas-version=0.64"])
    *_, call, end = launcher.script.splitlines()
    assert (launcher.name, launcher.advice) == ("ptoas.cmd", r'set "PTOAS_ROOT=C:\my tools"')
    assert call.startswith(r'"C:\100%% R&D\python.exe" "-P" "-c" ')
    assert call.endswith('"compile" "--ptoas-version=0.64" %*')
    assert end == "exit /b %errorlevel%"
    monkeypatch.setattr("sys.executable", r"C:\用户\python.exe")
    assert "chcp 65001" in launcher_for("win32", "C:", []).script.partition("用户")[0]
