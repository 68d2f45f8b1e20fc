"""The safe write."""

import os
import stat
import sys

import pytest

from slowwave import files
from slowwave.errors import ConflictError, FileError


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "MEMORY.md"
    path.write_bytes(b"old")
    return path


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_new_file_and_its_folders_are_private(tmp_path):
    path = tmp_path / "a" / "b.md"
    files.write_file(path, b"new", replacing=None)
    assert (path.read_bytes(), mode(path), mode(path.parent), list(path.parent.iterdir())) == (
        b"new",
        0o600,
        0o700,
        [path],
    )


def test_the_mode_is_set_and_the_content_synced_before_the_rename_and_the_folder_after(file, monkeypatch):
    file.chmod(0o640)
    steps, replace, fsync = [], os.replace, os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (steps.append(stat.filemode(os.fstat(fd).st_mode)[:7]), fsync(fd)))
    monkeypatch.setattr(os, "replace", lambda *paths: (steps.append("rename"), replace(*paths)))
    files.write_file(file, b"new", replacing=b"old")
    assert (steps[:2], steps[2][0], len(steps), mode(file)) == (["-rw-r--", "rename"], "d", 3, 0o640)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_stay_links(file, link):
    other = file.with_name("CLAUDE.md")
    link(file, other)
    files.write_file(other, b"x", replacing=b"old")
    assert (file.read_bytes(), other.samefile(file), len(list(file.parent.iterdir()))) == (b"x", True, 2)


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes on Linux only")
def test_extended_attributes_stay(file):
    try:
        os.setxattr(file, "user.label", b"mine")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    files.write_file(file, b"new", replacing=b"old")
    assert os.getxattr(file, "user.label") == b"mine"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_what_root_writes_belongs_to_the_user(file):
    os.chown(file, 1234, 1235)
    os.chown(file.parent, 1236, 1237)
    files.write_file(file, b"new", replacing=b"old")
    files.write_file(file.with_name("new.md"), b"new", replacing=None)
    assert [(p.stat().st_uid, p.stat().st_gid) for p in (file, file.with_name("new.md"))] == [
        (1234, 1235),
        (1236, 1237),
    ]


@pytest.mark.parametrize("expected", [b"older", None])
def test_someone_elses_edit_is_never_overwritten(file, expected):
    with pytest.raises(ConflictError):
        files.write_file(file, b"new", replacing=expected)
    assert (file.read_bytes(), list(file.parent.iterdir())) == (b"old", [file])


def test_an_edit_between_the_last_check_and_the_rename_is_put_back(file, monkeypatch):
    replace = os.replace

    def edit_first(*paths):
        monkeypatch.setattr(os, "replace", replace)
        with file.open("ab") as appending:
            appending.write(b", edited")
        replace(*paths)

    monkeypatch.setattr(os, "replace", edit_first)
    with pytest.raises(ConflictError):
        files.write_file(file, b"new", replacing=b"old")
    assert (file.read_bytes(), list(file.parent.iterdir())) == (b"old, edited", [file])


def test_only_no_such_file_means_missing(file):
    assert files.read_bytes(file.with_name("other.md")) is None
    with pytest.raises(FileError, match="could not be read"):
        files.read_bytes(file.parent)
