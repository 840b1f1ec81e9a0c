import os
from pathlib import Path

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
