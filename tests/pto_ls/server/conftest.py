import pytest


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path_factory):
    """The servers that the tests start inherit a cache of their own."""
    folder = tmp_path_factory.mktemp("server-cache")
    monkeypatch.setenv("PTO_LS_CACHE", str(folder))
    return folder
