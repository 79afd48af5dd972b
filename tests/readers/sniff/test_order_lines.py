import pytest

import mrtool
from tests.support.inputs import read


def test_files_of_different_days_may_each_number_their_own_orders(tmp_path):
    days = [tmp_path / f"till-2024-05-0{day}.csv" for day in (1, 2)]
    for day, item in zip(days, ("tea", "jam"), strict=True):
        day.write_text(f"receipt,item\n1,{item}\n1,bun\n2,{item}\n")
    with pytest.raises(mrtool.InputError, match="ids_per_file=True"):
        read(days)
    assert read(days, ids_per_file=True) == [["tea", "bun"], ["tea"], ["jam", "bun"], ["jam"]]
    assert read(days, ids_per_file=False) == [["tea", "bun", "jam"], ["tea", "jam"]]
    parts = [day.rename(tmp_path / f"part-{n}.csv") for n, day in enumerate(days)]
    assert read(parts) == [["tea", "bun", "jam"], ["tea", "jam"]]
