import os

import pytest

from pto_ls.cli.resident import cache
from pto_ls.cli.resident.cache import CachedResult, CallResult

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs owners and modes")
RESULT = CallResult("caf\udce9: a warning\n", "void k() {}")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PTO_LS_CACHE", str(tmp_path))
    return tmp_path / "compiled"


def store(*key):
    with CachedResult(*key) as cached:
        cached.store(RESULT)


def load(*key):
    with CachedResult(*key) as cached:
        return cached.load()


def test_a_result_is_found_by_its_content_and_circumstances():
    store(b"text", "a5")
    assert [load(b"text", "a5"), load(b"text", "a3"), load(b"next", "a5")] == [RESULT, None, None]


def test_a_damaged_entry_is_a_miss(folder):
    store(b"text")
    (entry,) = folder.glob("*/*")
    entry.write_bytes(entry.read_bytes()[:-1])
    assert load(b"text") is None


def test_only_the_owner_has_the_cache(folder):
    store(b"text")
    assert {path.stat().st_mode & 0o777 for path in (folder, *folder.rglob("*"))} == {0o700, 0o600}
    folder.chmod(0o777)
    assert load(b"text") is None


def test_a_full_shelf_makes_room(folder, monkeypatch):
    monkeypatch.setattr(cache, "SHELF_BYTES", 10_000)
    for number in range(600):
        store(b"text", number)
    assert max(len(os.listdir(shelf)) for shelf in folder.iterdir()) == 2
    assert load(b"text", 599) == RESULT
