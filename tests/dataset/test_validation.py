import shutil
import zlib

import pytest

import mrtool
from mrtool.dataset.validation import StoredFile, checked_chunks, verify_checksum
from mrtool.engine.storage.files import FileSystem
from tests.conftest import GROCERIES


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_damage_to_any_file_is_noticed(tmp_path, damage):
    mrtool.init(GROCERIES, tmp_path / "whole", split_size="60K")
    for path in (tmp_path / "whole").iterdir():
        name, content = path.name, path.read_bytes()
        broken = shutil.copytree(tmp_path / "whole", tmp_path / name)
        middle = len(content) // 2
        if damage == "remove":
            (broken / name).unlink()
        else:
            rest = b"\xff" + content[middle + 1 :] if damage == "flip" else b""
            (broken / name).write_bytes(content[:middle] + rest)
        with pytest.raises(mrtool.InputError, match=r"damaged|binary"):
            mrtool.mine(broken, support="1%")


def test_a_file_is_verified_in_the_pass_that_gives_its_bytes(tmp_path):
    content = bytes(range(256)) * 3000
    path = tmp_path / "part.arrows"
    path.write_bytes(content)
    crc32 = zlib.crc32(content)
    chunks, checksums = zip(
        *checked_chunks(StoredFile(str(path), (), 0, crc32), FileSystem()), strict=True
    )
    assert (b"".join(chunks), checksums[-1]) == (content, crc32)
    with pytest.raises(mrtool.InputError, match="its checksum is wrong"):
        verify_checksum(StoredFile(str(path), (), 0, crc32 ^ 1), FileSystem())
