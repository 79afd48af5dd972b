import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import mrtool
from mrtool.dataset.items import Names
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.dataset.save import save_dataset
from mrtool.dataset.store import open_dataset
from mrtool.dataset.transactions import Descriptions
from mrtool.engine.storage.files import FileSystem
from mrtool.options.read import ReadOptions
from mrtool.readers.prepare import prepare
from tests.conftest import GROCERIES, ROOT
from tests.support import oracle
from tests.support.datasets import columns_of, dataset_of, new_runner, part_of, save_baskets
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


@pytest.mark.parametrize(("version", "words"), [(1, ()), (2, ("?",))])
def test_an_old_dataset_keeps_its_missing_words(version, words):
    dataset = open_dataset(str(ROOT / "fixtures" / f"dataset-v{version}"), FileSystem())
    assert dataset.plan.options == {"missing_values": words}


PLAN = ReadPlan(kept_columns=("shop", "age"), types={"age": ColumnType(Kind.NUMBER)})
DETAILS = {"values": [[1, 2], [3]], "column:shop": ["Ely", "Rye"], "column:line": [1.0, 2.0]}


def save_shop(tmp_path, weights=(2, 1), details=DETAILS):
    baskets = [["tea", "jam"], ["tea"]]
    return save_baskets(tmp_path / "shop", baskets, list(weights), PLAN, details=details)


def read_details(path, *names):
    with new_runner() as runner:
        return columns_of(open_dataset(str(path), runner.files).with_details(*names), runner)


def test_details_are_given_on_request_and_survive_appending(tmp_path):
    path = save_shop(tmp_path)
    mrtool.init([["jam"]], path, append=True)
    assert read_details(path, "column:shop", "values", "time", "column:age") == {
        "items": [["tea", "jam"], ["tea", "jam"], ["tea"], ["jam"]],
        "column:shop": ["Ely", "Ely", "Rye", ""],
        "values": [[1, 2], [1, 2], [3], [None]],
        "time": [None] * 4,
        "column:age": [None] * 4,
    }
    with pytest.raises(KeyError):
        read_details(path, "column:line")


def test_only_a_request_for_details_opens_them(tmp_path):
    path = save_shop(tmp_path)
    (path / "part-00000.details.arrows").write_bytes(b"spoilt")
    assert len(mrtool.mine(path, min_count=1, target="itemsets")) == 3
    with pytest.raises(mrtool.InputError, match="its checksum is wrong"):
        read_details(path, "time")


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"time": [1.0]}, "do not fit"),
        ({"values": [[1], [2, 3]]}, "do not fit"),
        ({"time": [1, 2]}, "its columns are not"),
        ({"customer": ["Ann", None]}, "its columns are not"),
        ({"column:age": pa.array(["a", "b"], pa.large_string())}, "wrong type"),
    ],
)
def test_wrong_details_are_refused(tmp_path, details, words):
    with pytest.raises(mrtool.InputError, match=words):
        read_details(save_shop(tmp_path, details=details), "column:age")


@pytest.mark.parametrize("weights", [[3, 0], [4, -1], [1, 1], [2, 2], [2**63 - 1, 2**63 - 1]])
def test_wrong_weights_are_refused(tmp_path, weights):
    with new_runner() as runner:
        dataset = dataset_of(runner, [["tea"], ["tea"]], [2, 1])
        part = replace(part_of(runner, items=[[0], [0]], weight=weights), total_weight=3)
        save_dataset(replace(dataset, parts=[part]), str(tmp_path / "shop"), runner)
    with pytest.raises(mrtool.InputError, match="do not fit the manifest"):
        read(tmp_path / "shop")


def test_the_plan_and_the_descriptions_are_stored(tmp_path):
    codes, names = Names.from_iterable([b"7", b"7"]), Names.from_iterable([b"tea", b"Tea"])
    with new_runner() as runner:
        descriptions = Descriptions(codes, names, np.array([5, 1]))
        dataset = replace(dataset_of(runner, [["tea"]]), plan=PLAN, descriptions=descriptions)
        save_dataset(dataset, str(tmp_path / "shop"), runner)
        opened = open_dataset(str(tmp_path / "shop"), runner.files)
    assert opened.plan == PLAN
    assert list(map(list, opened.descriptions)) == [[b"7", b"7"], [b"tea", b"Tea"], [5, 1]]
    mrtool.init([["jam"]], tmp_path / "shop")  # All of its files are known, so it may be replaced.


def test_a_dataset_of_version_3_opens_whole():
    path = ROOT / "fixtures" / "dataset-v3"
    repeats = [2, 1, 3]
    stored = {
        "items": [["Green tea", "Plum jam"], ["Green tea", "Café"], ["Green tea"]],
        "basket": ["1001", "1002", "1003"],
        "values": [[3, 3.25], [1.5, 8], [3.75]],
        "time": [1714552200, 1714640400, 1714758300],
        "customer": ["C7", "", "C9"],
        "column:Country": ["France", "Spain", "France"],
    }
    with new_runner() as runner:
        dataset = prepare(path, ReadOptions(), runner, keep_ids=True, keep_details=True)
        assert columns_of(dataset.with_details(*dataset.detail_names), runner) == {
            name: [cell for cell, count in zip(cells, repeats, strict=True) for _ in range(count)]
            for name, cells in stored.items()
        }
    assert list(dataset.identities) == [b"A10", b"B20", b"C30"]
    assert dataset.counts.tolist() == [6, 2, 1]
    assert b"Tea (green)" in dataset.descriptions.names
    assert (dataset.plan.weight_column, dataset.plan.price_column) == ("Copies", "UnitPrice")
