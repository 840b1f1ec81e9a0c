import os
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

from pto_ls import saving
from pto_ls.saving import ChangedMeanwhileError, save


@pytest.fixture(params=["alone", "hard-linked"])
def file(request, tmp_path):
    path = tmp_path / "a.pto"
    path.write_bytes(b"old text")
    if request.param == "hard-linked":
        os.link(path, tmp_path / "twin.pto")
    return path


def contents(folder):
    return {path.read_bytes() for path in folder.iterdir()}


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("data", [b"", b"new", b"a new and longer text"])
def test_every_name_gets_the_new_content_and_the_mode_stays(file, data):
    file.chmod(0o751)
    os.utime(file, (0, 0))
    save(file, data, based_on=b"old text")
    assert contents(file.parent) == {data}
    assert file.stat().st_mode & 0o777 == 0o751
    assert file.stat().st_mtime > 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_owner_and_group_stay(file):
    os.chown(file, 1234, 5678)
    save(file, b"new")
    assert (file.stat().st_uid, file.stat().st_gid, file.read_bytes()) == (1234, 5678, b"new")


@pytest.mark.parametrize("room", [4, 12])
def test_a_failed_write_leaves_the_old_content_and_nothing_else(file, room):
    with room_for(room), pytest.raises(OSError, match="too large"):
        save(file, b"a new and longer text")
    assert contents(file.parent) == {b"old text"}


def test_a_failed_write_leaves_no_new_file(tmp_path):
    with room_for(4), pytest.raises(OSError, match="too large"):
        save(tmp_path / "new.cpp", b"too much")
    assert not contents(tmp_path)


def test_an_interrupted_write_leaves_the_old_content(file, monkeypatch):
    def interrupt(*_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    monkeypatch.setattr(saving, "write_all", lambda stream, data: interrupt(stream.write(data[:2])))
    with pytest.raises(KeyboardInterrupt):
        save(file, b"new")
    assert contents(file.parent) == {b"old text"}


def test_an_edit_that_was_saved_meanwhile_stays(file):
    with pytest.raises(ChangedMeanwhileError):
        save(file, b"new", based_on=b"older text")
    assert contents(file.parent) == {b"old text"}


def test_a_file_that_was_deleted_meanwhile_does_not_come_back(tmp_path):
    with pytest.raises(FileNotFoundError):
        save(tmp_path / "a.pto", b"new", based_on=b"old")
    assert not contents(tmp_path)


def test_a_new_file_is_made_as_by_any_program_even_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to("ours")
    (tmp_path / "usual").touch()
    save(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "usual").stat().st_mode
