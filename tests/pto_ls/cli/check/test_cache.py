import os
from pathlib import Path

import pytest

from tests.pto_ls.cli.samples import BROKEN, ONLY_A5, save
from tests.support import kernel


def test_the_cache_follows_content_and_options(pto_ls):
    save({"a.pto": ONLY_A5})
    statuses = [pto_ls("--check", *flags).status for flags in ([], ["--pto-arch", "a5"], [])]
    assert statuses == [1, 0, 1]
    save({"a.pto": kernel("")})
    assert pto_ls("--check").status == 0


def test_an_unchanged_file_is_not_checked_again(pto_ls, monkeypatch):
    save({"a.pto": BROKEN})
    first = pto_ls("--check")
    monkeypatch.setattr("pto_ls.cli.check.batch.check_file", lambda job: 1 / 0)
    assert pto_ls("--check") == first
    assert "internal-error" in pto_ls("--check", "--no-cache").err


def test_a_damaged_or_unusable_cache_changes_nothing(pto_ls, monkeypatch):
    save({"a.pto": BROKEN})
    first = pto_ls("--check")
    (entry,) = Path(os.environ["PTO_LS_CACHE"]).iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert pto_ls("--check") == first
    monkeypatch.setenv("PTO_LS_CACHE", "a.pto")
    assert pto_ls("--check") == first


def modes(folder):
    return [path.stat().st_mode & 0o7777 for path in (folder, *sorted(folder.iterdir()))]


def test_only_the_owner_may_read_the_cache(pto_ls, monkeypatch):
    save({"a.pto": BROKEN})
    monkeypatch.setenv("PTO_LS_CACHE", "new/cache")
    pto_ls("--check")
    assert modes(Path("new/cache")) == [0o700, 0o600]


@pytest.mark.parametrize(
    ("before", "others", "after"),
    [
        (0o755, [], [0o700, 0o600, 0o600]),
        (0o755, ["notes"], [0o755, 0o600, 0o600, 0o644]),
        (0o1777, [], [0o1777, 0o600, 0o600]),
    ],
)
def test_an_open_cache_is_closed_but_not_a_folder_that_serves_others(pto_ls, before, others, after):
    folder = Path(os.environ["PTO_LS_CACHE"])
    save({"a.pto": BROKEN} | {folder / name: "" for name in ("0" * 64, *others)})
    for path in folder.iterdir():
        path.chmod(0o644)
    folder.chmod(before)
    pto_ls("--check")
    assert modes(folder) == after
