import pytest

import mrtool
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets, write_baskets


@pytest.mark.oracle
def test_datasets_and_text_can_be_mixed(tmp_path):
    first, second = random_baskets(1, 50, 9), random_baskets(2, 50, 12)
    mrtool.init(first, tmp_path / "first")
    inputs = [write_baskets(tmp_path / "second.dat", second), tmp_path / "first"]
    result = mrtool.mine(inputs, min_count=2, target="itemsets")
    assert as_mapping(result) == oracle.itemsets(first + second, 2)
