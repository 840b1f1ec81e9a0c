import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from pto_ls.cli.check import batch, pool
from tests.pto_ls.cli.samples import BROKEN, PTO_LS, reported, save

NAMES = [f"{letter}.pto" for letter in "abcdef"]


@pytest.mark.skipif(
    multiprocessing.get_all_start_methods()[0] != "fork", reason="workers must inherit the fault"
)
@pytest.mark.parametrize("fatal", [["a.pto"], ["c.pto", "d.pto", "f.pto"]])
def test_a_worker_that_dies_costs_only_its_own_file(pto_ls, monkeypatch, fatal):
    def check_or_die(job, check_file=pool.check_file):
        if job.path in fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return check_file(job)

    save(dict.fromkeys(NAMES, BROKEN))
    monkeypatch.setattr(pool, "check_file", check_or_die)
    done = pto_ls("--check", "-j2", "--format=json")
    assert reported(done) == [
        (name, "internal-error" if name in fatal else "unknown-op") for name in NAMES
    ]
    assert "ended by signal 9" in done.out
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_no_worker_outlives_the_command(pto_ls, number, status):
    for name in NAMES:
        os.mkfifo(name)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = subprocess.Popen([*PTO_LS, "--check", "-j2", *NAMES], **pipes)
    with open(NAMES[0], "wb"), open(NAMES[1], "wb"):  # now each worker waits for its text
        command.send_signal(number)
        # The pipes close only when the last worker has ended.
        assert command.communicate(timeout=60) == (b"", b"")
    assert command.returncode == status


def test_windows_is_asked_for_no_more_processes_than_it_can_wait_for(monkeypatch):
    assert batch._process_count(1000, 128) == 128
    monkeypatch.setattr(sys, "platform", "win32")
    assert batch._process_count(1000, 128) == 61
