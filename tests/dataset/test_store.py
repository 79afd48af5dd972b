import json

import pytest

import mrtool
from tests.conftest import GROCERIES, ROOT
from tests.support import oracle
from tests.support.inputs import read
from tests.support.oracle import as_mapping


def test_a_dataset_gives_what_its_input_gives(tmp_path):
    summary = mrtool.init(GROCERIES, tmp_path / "shop", split_size="20K")
    assert summary.baskets == 2500
    assert list(mrtool.mine(tmp_path / "shop", support="1%")) == list(
        mrtool.mine(GROCERIES, support="1%")
    )


def test_a_dataset_of_version_1_opens():
    result = mrtool.mine(ROOT / "fixtures" / "dataset-v1", min_count=1, target="itemsets")
    assert as_mapping(result) == oracle.itemsets([["tea", "jam"], ["café", "tea"], ["tea"]], 1)


def test_a_dataset_of_version_2_opens():
    path = ROOT / "fixtures" / "dataset-v2"
    assert read(path, keep_ids=True) == [
        ("a", ["age=30", "town=Ely"]),
        ("b", ["age=41"]),
        ("c", ["age=52.5", "town=Rye"]),
    ]
    assert [basket[0] for basket in read(path, bins=2)] == 2 * ["age=[30,41]"] + ["age=(41,52.5]"]


def test_a_dataset_refuses_to_be_read_by_other_columns(tmp_path):
    orders = ROOT / "fixtures" / "orders.csv"
    mrtool.init(orders, tmp_path / "shop")
    assert read(tmp_path / "shop", basket_column="Order ID", item_column="item") == read(orders)
    for option, value in {"item_column": "price", "layout": "table"}.items():
        with pytest.raises(mrtool.UsageError, match="to mrtool init, with the original files"):
            read(tmp_path / "shop", **{option: value})


def test_a_later_version_is_refused(tmp_path):
    mrtool.init([["a"]], tmp_path / "shop")
    (tmp_path / "shop" / "mrtool-dataset.json").write_text('{"version": 99}')
    with pytest.raises(mrtool.InputError, match="upgrade mrtool"):
        mrtool.mine(tmp_path / "shop", min_count=1)


def test_the_checksum_of_the_items_cannot_be_left_out(tmp_path):
    mrtool.init([["a"]], tmp_path / "shop")
    path = tmp_path / "shop" / "mrtool-dataset.json"
    manifest = json.loads(path.read_text())
    manifest["items"]["crc32"] = None
    path.write_text(json.dumps(manifest))
    with pytest.raises(mrtool.InputError, match="damaged"):
        mrtool.mine(tmp_path / "shop", min_count=1)
