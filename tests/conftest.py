import io
import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from pto_ls.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ["PTO_LS_RESIDENT"] = "0"  # a launcher must leave no process behind


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def pto_ls(monkeypatch, capsys, tmp_path, tmp_path_factory):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PTO_LS_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in ("FORCE_COLOR", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)

    def run(*words, stdin=""):
        monkeypatch.setattr(sys, "argv", ["pto-ls", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return Done(status, *capsys.readouterr())

    return run
