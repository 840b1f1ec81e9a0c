import asyncio
import os
import time

import pytest

from pto_ls.analysis.background.supervisor import Supervisor, WorkerError
from pto_ls.analysis.background.tasks import late_results
from tests.support import example


class Misbehaving:
    """A task that calls a function as it is called; the worker can import only what is installed."""

    def __init__(self, function, argument):
        self.call = function, argument

    def __reduce__(self):
        function, argument = self.call
        return eval, (
            f"lambda work: __import__({function.__module__!r}).{function.__name__}({argument})",
        )


@pytest.mark.parametrize(
    ("task", "why"),
    [(Misbehaving(os._exit, 1), "died"), (Misbehaving(time.sleep, 600), "took more than")],
)
async def test_a_lost_worker_is_replaced_and_other_jobs_go_on(task, why):
    supervisor = Supervisor(patience=4)
    lost = asyncio.create_task(supervisor.run("a", 1, "", [], task))
    other = asyncio.create_task(
        supervisor.run("b", 1, example("mistakes/widening"), [], late_results)
    )
    with pytest.raises(WorkerError, match=why):
        await lost
    assert [found.code for found in (await other).findings] == ["view-widening"]
    await supervisor.close()
