import pytest

import mrtool
from tests.support.inputs import read
from tests.support.tables import CUSTOMERS, read_table


def test_a_dataset_keeps_the_table_uncut(tmp_path):
    dataset = tmp_path / "customers"
    mrtool.init(CUSTOMERS, dataset, bins=3, split_size="2K")
    assert read_table(dataset) == read_table(CUSTOMERS)
    assert read(dataset, keep_ids=True) == read(CUSTOMERS, keep_ids=True, bins=3)
    for options in ({"bins": 8}, {"bins": 3, "exclude_column": ["AGE", "region"]}):
        assert read(dataset, **options) == read(CUSTOMERS, **options)
    with pytest.raises(mrtool.UsageError, match="give --text-column to mrtool init"):
        read(dataset, text_column="age")
