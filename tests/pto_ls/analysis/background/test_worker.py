import subprocess
import sys

import pytest

from pto_ls.analysis.background.messages import Job, frame
from pto_ls.analysis.background.tasks import late_results
from tests.support import example

WORKER = [sys.executable, "-c", "from pto_ls.analysis.background.worker import main; main()"]
JOB = frame(Job(1, "a", 1, example("add"), [], late_results))


@pytest.mark.parametrize("lost", ["replies", "half a job"])
def test_the_worker_ends_in_silence_when_the_server_has_gone(lost):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(WORKER, bufsize=0, **pipes) as worker:
        try:
            worker.stdout.close()
            worker.stdin.write(JOB if lost == "replies" else JOB[:100])
            if lost == "half a job":
                worker.stdin.close()
            assert (worker.wait(60), worker.stderr.read()) == (0, b"")
        finally:
            worker.kill()
