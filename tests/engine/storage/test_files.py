import os

import pytest

from mrtool.atomic import is_temporary
from mrtool.engine.storage.files import FileSystem


def test_a_staged_file_has_a_temporary_name_until_it_is_committed(tmp_path):
    staged = FileSystem().stage(str(tmp_path / "out"))
    staged.file.write(b"whole")
    (name,) = os.listdir(tmp_path)
    assert is_temporary(name)
    staged.commit()
    staged.discard()
    assert os.listdir(tmp_path) == ["out"]
    assert (tmp_path / "out").read_bytes() == b"whole"


def test_a_file_that_fails_half_way_leaves_the_old_one(tmp_path):
    (tmp_path / "out").write_bytes(b"precious")

    def write():
        with FileSystem().create_atomically(f"file://{tmp_path}/out") as file:
            file.write(b"half")
            raise KeyError

    with pytest.raises(KeyError):
        write()
    assert os.listdir(tmp_path) == ["out"]
    assert (tmp_path / "out").read_bytes() == b"precious"
