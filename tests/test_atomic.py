import os
from pathlib import Path

import pytest

from mrtool.atomic import StagedPath, is_temporary, write_atomically


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_a_file_is_replaced(tmp_path):
    for text in (b"old", b"new"):
        write_atomically(tmp_path / "file", text)
    assert contents(tmp_path) == {"file": "new"}


def test_what_is_not_committed_leaves_no_trace(tmp_path):
    (tmp_path / "file").write_text("old")
    with StagedPath(str(tmp_path / "file")) as staged:
        Path(staged.path).write_text("new")
        assert is_temporary(os.path.basename(staged.path))
    assert contents(tmp_path) == {"file": "old"}


@pytest.fixture
def staged_folder(tmp_path):
    (tmp_path / "folder").mkdir(mode=0o710)
    (tmp_path / "folder" / "old").write_text("old")
    staged = StagedPath(str(tmp_path / "folder"))
    os.mkdir(staged.path)
    Path(staged.path, "new").write_text("new")
    return staged


def test_a_folder_is_replaced_and_keeps_its_permissions(tmp_path, staged_folder):
    with staged_folder:
        staged_folder.commit()
    assert contents(tmp_path) == {"folder/new": "new"}
    assert (tmp_path / "folder").stat().st_mode & 0o777 == 0o710


@pytest.mark.parametrize("failing_call", [0, 1])
def test_a_folder_survives_a_rename_that_fails(tmp_path, staged_folder, monkeypatch, failing_call):
    calls = iter(range(9))
    rename = os.rename

    def unreliable(source, target):
        if next(calls) == failing_call:
            raise OSError("the disk has gone")
        rename(source, target)

    monkeypatch.setattr(os, "rename", unreliable)
    with pytest.raises(OSError, match="has gone"), staged_folder:
        staged_folder.commit()
    assert contents(tmp_path) == {"folder/old": "old"}
