import pytest

import mrtool
from tests.support.inputs import read, save_file


def test_files_must_agree_on_their_columns(tmp_path):
    paths = [save_file(tmp_path, f"order,{name}\n1,a\n", f"{name}.csv") for name in ("item", "sku")]
    with pytest.raises(mrtool.InputError, match="do not both have the column item"):
        read(paths)
