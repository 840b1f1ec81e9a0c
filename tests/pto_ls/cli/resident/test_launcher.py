"""Each test has a cache folder, and so a server, that no other process uses."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

import compiler
import pto_ls
from pto_ls.cli.resident import protocol
from pto_ls.cli.shim import launcher_for
from tests.pto_ls.cli.samples import BROKEN, PTO_LS, save
from tests.support import example, kernel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a resident process")
SYNCED = "--pto-level=level3", "--enable-insert-sync"
SOURCES = {"a.pto": example("softmax"), "broken.pto": BROKEN, "add.pto": example("add")}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def has_ended(process):
    try:
        return "State:\tZ" in Path(f"/proc/{process}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


class Installed:
    def __init__(self, folder, **variables):
        self.launcher, self.cache = folder / "ptoas", folder / "cache"
        self.launcher.write_text(launcher_for("linux", str(folder), []).script)
        self.launcher.chmod(0o755)
        self.environment = os.environ | {"PTO_LS_CACHE": str(self.cache), "PTO_LS_RESIDENT": "1"}
        self.environment |= variables

    def start(self, *words, variables=(), **options):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = self.environment | dict(variables)
        return subprocess.Popen([self.launcher, *words], env=environment, **streams | options)

    def run(self, *words, stdin=b"", **options):
        process = self.start(*words, **options)
        return (*process.communicate(stdin), process.returncode)

    def cold(self, *words, variables=(), **options):
        return self.run(*words, variables={**dict(variables), "PTO_LS_RESIDENT": "0"}, **options)

    def served(self, *words, **options):
        """A launcher that is served stays the program that it was, and loads few modules."""
        process = self.start(*words, **options)
        with open(f"/proc/{process.pid}/cmdline", "rb", buffering=0) as command:
            while process.poll() is None:
                assert b"cli.main" not in os.pread(command.fileno(), 4096, 0)
                time.sleep(0.002)
        return (*process.communicate(), process.returncode)

    def server(self):
        for path in self.cache.glob("resident/*.socket"):
            folder = os.open(path.parent, os.O_RDONLY)
            with socket.socket(socket.AF_UNIX) as connection:
                failed = connection.connect_ex(protocol.address(folder, path.stem))
                os.close(folder)
                return None if failed else protocol.peer_of(connection)
        return None

    def warm(self):
        self.run("--version")
        return wait_until(self.server)

    def workers(self, server):
        return Path(f"/proc/{server}/task/{server}/children").read_text().split()

    def entries(self):
        return set(self.cache.glob("compiled/*/*"))

    def stop(self):
        return subprocess.check_output([*PTO_LS, "shim", "--stop"], env=self.environment, text=True)


@contextmanager
def installed(folder, **variables):
    ptoas = Installed(folder, **variables)
    try:
        yield ptoas
    finally:
        ptoas.stop()


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(SOURCES)


@pytest.fixture(scope="module")
def ptoas(tmp_path_factory):
    with installed(tmp_path_factory.mktemp("warm")) as ptoas:
        ptoas.warm()
        yield ptoas


@pytest.fixture
def fresh(tmp_path):
    with installed(tmp_path) as ptoas:
        yield ptoas


@pytest.mark.parametrize(
    ("words", "variables"),
    [
        (("a.pto", *SYNCED), {}),
        (("a.pto", "--pto-level=level3", "--enable-op-fusion"), {}),  # warnings and a note
        (("a.pto", "--pto-level=level3", "--enable-op-fusion"), {"COLUMNS": "60"}),
        (("add.pto", "--pto-arch=a5", "--pto-backend=vpto", "--emit-vpto-llvm-ir"), {}),
        (("a.pto", *SYNCED, "-o", "missing/a.cpp"), {}),
        (("broken.pto",), {}),
        (("./broken.pto",), {}),
        (("broken.pto",), {"FORCE_COLOR": "1"}),
    ],
)
def test_a_call_and_its_repeat_equal_a_cold_run(ptoas, words, variables):
    cold = ptoas.cold(*words, variables=variables)
    assert cold[0] or cold[1]
    assert ptoas.served(*words, variables=variables) == cold
    entries = ptoas.entries()
    assert ptoas.served(*words, variables=variables) == cold
    assert entries and ptoas.entries() == entries


@pytest.mark.parametrize("words", [("--help",), ("--nonsense",), ("a.pto", "-o", "a.pto"), SYNCED])
def test_other_calls_run_cold_and_print_once(ptoas, words):
    source = SOURCES["a.pto"].encode()
    assert ptoas.run(*words, stdin=source) == ptoas.cold(*words, stdin=source)


def test_a_descriptor_of_the_caller_can_be_the_output(ptoas):
    with open("a.cpp", "wb") as file:
        ptoas.run("a.pto", *SYNCED, "-o", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
    assert "TEXP" in Path("a.cpp").read_text()


def test_parallel_calls_each_have_their_folder_and_umask(ptoas):
    masks = {"one": 0o077, "two": 0o022, "three": 0o027}
    save({f"{name}/k.pto": kernel("").replace("@kernel", f"@{name}") for name in masks})
    calls = [ptoas.start("k.pto", "-o", "k.cpp", cwd=name, umask=masks[name]) for name in masks]
    assert [call.communicate() for call in calls] == [(b"", b"")] * 3
    for name, mask in masks.items():
        assert f" {name}(" in Path(name, "k.cpp").read_text()
        assert Path(name, "k.cpp").stat().st_mode & 0o777 == 0o666 & ~mask


def test_a_worker_keeps_nothing_of_its_last_caller_and_ends_with_its_server(fresh):
    server = fresh.warm()
    assert b"\x1b[" in fresh.served("broken.pto", variables={"FORCE_COLOR": "1"})[1]
    wait_until(lambda: len(fresh.workers(server)) == 1)  # a probe's worker may still be ending
    (worker,) = fresh.workers(server)
    assert os.readlink(f"/proc/{worker}/cwd") == "/"
    with open("/dev/full", "wb") as full:
        assert fresh.served("add.pto", stdout=full)[2] == 1
    assert fresh.served("broken.pto") == fresh.cold("broken.pto")
    assert worker in fresh.workers(server)
    fresh.stop()
    wait_until(lambda: has_ended(worker))


def test_what_bisheng_makes_is_not_cached(ptoas):
    from tests.pto_ls.cli.test_bisheng import COMPILE, FUNCTIONS, STAND_IN, VECTOR

    tools = ["cann/bin/bisheng", "cann/bin/ld.lld", "cann/tools/bisheng_compiler/bin/bisheng"]
    save(
        {"a.pto": f"module attributes {{{VECTOR}}} {{\n{FUNCTIONS}}}"}
        | dict.fromkeys(tools, STAND_IN)
    )
    for tool in tools:
        os.chmod(tool, 0o755)
    entries = ptoas.entries()
    assert ptoas.run(*COMPILE[1:], variables={"ASCEND_HOME_PATH": "cann"})[2] == 0
    assert len(Path("calls").read_text().splitlines()) == len(tools)
    assert ptoas.entries() == entries


def busy_call(ptoas):
    """A client, and the process that is compiling for it."""
    functions = "".join(kernel("").replace("@kernel", f"@k{n}") for n in range(1500))
    Path("long.pto").write_text(f"// not in the cache: {Path.cwd()}\n{functions}")
    server = ptoas.server()

    def in_our_folder():
        workers = ptoas.workers(server)
        return [each for each in workers if os.path.exists(f"/proc/{each}/cwd/long.pto")]

    words = "long.pto", "--mlir-print-ir-after=no-such-pass", "-o", "long.cpp"
    # A shell starts its background jobs, and so perhaps these tests, with SIGINT ignored.
    client = ptoas.start(*words, preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL))
    return client, int(wait_until(in_our_folder)[0])


@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_client_that_is_ended_ends_its_call(ptoas, number, status):
    client, call = busy_call(ptoas)
    client.send_signal(getattr(signal, number))
    assert (*client.communicate(), client.returncode) == (b"", b"", status)
    wait_until(lambda: has_ended(call))
    assert not Path("long.cpp").exists()


def test_a_call_that_is_killed_runs_cold(ptoas):
    client, call = busy_call(ptoas)
    os.kill(call, signal.SIGKILL)
    assert client.communicate() == (b"", b"pto-ls: note: no pass `no-such-pass` has run\n")
    assert "k1499" in Path("long.cpp").read_text()


def test_a_stuck_server_is_replaced_and_a_command_stops_the_next(fresh):
    cold = fresh.cold("broken.pto")
    assert not fresh.cache.exists()
    stuck = fresh.warm()
    os.kill(stuck, signal.SIGSTOP)
    assert fresh.run("broken.pto") == cold
    wait_until(lambda: has_ended(stuck))
    assert fresh.run("broken.pto") == cold
    server = wait_until(fresh.server)
    assert fresh.stop().startswith("Stopped 1 ")
    wait_until(lambda: has_ended(server))
    assert not list(fresh.cache.glob("resident/*"))


def test_edited_source_takes_effect_at_once(tmp_path):
    for package in (compiler, pto_ls):
        shutil.copytree(package.__path__[0], tmp_path / "copy" / package.__name__)
    with installed(tmp_path, PYTHONPATH=str(tmp_path / "copy")) as ptoas:
        server = ptoas.warm()
        assert b"= fix:" in ptoas.served("broken.pto")[1]
        source = tmp_path / "copy/pto_ls/cli/formats/text.py"
        source.write_text(source.read_text().replace("= fix:", "= remedy:"))
        assert b"= remedy:" in ptoas.run("broken.pto")[1]
        wait_until(lambda: has_ended(server))
        ptoas.warm()
        assert b"= remedy:" in ptoas.served("broken.pto")[1]


def test_a_folder_that_others_can_enter_is_not_used(fresh):
    folder = fresh.cache / "resident"
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    assert fresh.run("a.pto", *SYNCED)[2] == 0
    assert not list(folder.iterdir())
    folder.chmod(0o700)


def test_another_user_is_refused(monkeypatch):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        assert protocol.peer_of(ours) == os.getpid()
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        with pytest.raises(PermissionError):
            protocol.peer_of(ours)


def test_an_idle_server_ends(tmp_path, monkeypatch):
    from pto_ls.cli.resident import server

    monkeypatch.setattr(server, "IDLE_SECONDS", 0.01)
    monkeypatch.setattr(server, "_SECONDS_BETWEEN_CHECKS", 0.02)
    folder = os.open(tmp_path, os.O_RDONLY)
    with open("one.lock", "w") as lock:
        idle = server.ResidentServer(folder, lock.fileno(), "one", "")
        idle.serve(server.Installation())
        assert idle.is_wanted()
    os.close(folder)


def test_a_terminal_gets_colours(ptoas):
    assert b"\x1b[" not in ptoas.served("broken.pto")[1]
    screen, terminal = os.openpty()
    ptoas.served("broken.pto", stderr=terminal)
    assert b"\x1b[1;31m" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
