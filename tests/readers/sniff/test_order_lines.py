import pytest

import mrtool
from tests.support.inputs import read, save_file

TEXT = "order_id,item,qty\n7,café,1\n8,jam,2\n7,jam,1\n9,,1\n8,jam,1\n"


def test_files_of_different_days_may_each_number_their_own_orders(tmp_path):
    days = [tmp_path / f"till-2024-05-0{day}.csv" for day in (1, 2)]
    for day, item in zip(days, ("tea", "jam"), strict=True):
        day.write_text(f"receipt,item\n1,{item}\n1,bun\n2,{item}\n")
    with pytest.raises(mrtool.InputError, match="--ids-per-file"):
        read(days)
    assert read(days, ids_per_file=True) == [["tea", "bun"], ["tea"], ["jam", "bun"], ["jam"]]
    assert read(days, ids_per_file=False) == [["tea", "bun", "jam"], ["tea", "jam"]]
    parts = [day.rename(tmp_path / f"part-{n}.csv") for n, day in enumerate(days)]
    assert read(parts) == [["tea", "bun", "jam"], ["tea", "jam"]]


def test_returns_are_mentioned(tmp_path, cli):
    path = save_file(tmp_path, TEXT + "8,tea,-1\n")
    assert "negative quantity" in cli("mine", path).stderr
