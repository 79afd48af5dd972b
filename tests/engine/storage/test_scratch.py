import os
import stat

from mrtool.engine.storage.scratch import ScratchFolder


def test_a_new_folder_is_private_and_removes_only_abandoned_ones(tmp_path):
    (tmp_path / "other").mkdir()
    in_use = ScratchFolder(str(tmp_path))
    abandoned = ScratchFolder(str(tmp_path))
    abandoned.close(keep=True)
    assert os.path.isdir(abandoned.folder)

    new = ScratchFolder(str(tmp_path))
    assert stat.S_IMODE(os.stat(new.folder).st_mode) == 0o700
    assert os.path.isdir(in_use.folder)
    assert not os.path.exists(abandoned.folder)
    new.close()
    in_use.close()
    assert os.listdir(tmp_path) == ["other"]
