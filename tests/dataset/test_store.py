import json
import shutil

import pytest

import mrtool
from tests.conftest import GROCERIES, ROOT
from tests.support import oracle
from tests.support.inputs import read
from tests.support.oracle import found, random_baskets, write_baskets


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_dataset_gives_what_its_input_gives(tmp_path):
    profile = mrtool.init(GROCERIES, tmp_path / "shop", split_size="20K")
    assert profile.baskets == 2500
    assert list(mrtool.mine(tmp_path / "shop", support="1%")) == list(
        mrtool.mine(GROCERIES, support="1%")
    )


def test_the_profile(cli):
    done = cli("init", "-", "-o", "shop", "--format", "json", stdin=b"a b c d\nb\nb a\n")
    assert json.loads(done.stdout) == {
        "baskets": 3,
        "items": 4,
        "min_length": 1,
        "median_length": 2,
        "mean_length": 7 / 3,
        "max_length": 4,
        "commonest": [{"item": i, "count": n} for i, n in zip("bacd", [3, 2, 1, 1], strict=True)],
    }
    assert b"1 to 4, median 2, mean 2.33" in cli("init", "shop", "-o", "copy").stdout


def test_the_same_files_for_any_number_of_workers(cli, tmp_path):
    for workers in (1, 3):
        cli("init", GROCERIES, "-o", workers, "--workers", workers, "--split-size", "10K")
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_datasets_and_text_can_be_mixed(tmp_path):
    first, second = random_baskets(1, 50, 9), random_baskets(2, 50, 12)
    mrtool.init(first, tmp_path / "first")
    inputs = [write_baskets(tmp_path / "second.dat", second), tmp_path / "first"]
    result = mrtool.mine(inputs, min_count=2, target="itemsets")
    assert found(result) == oracle.itemsets(first + second, 2)


def test_a_dataset_of_version_1_opens():
    result = mrtool.mine(ROOT / "fixtures" / "dataset-v1", min_count=1, target="itemsets")
    assert found(result) == oracle.itemsets([["tea", "jam"], ["café", "tea"], ["tea"]], 1)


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


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_damage_to_any_file_is_noticed(tmp_path, damage):
    mrtool.init(GROCERIES, tmp_path / "whole", split_size="60K")
    for name, content in contents(tmp_path / "whole").items():
        broken = shutil.copytree(tmp_path / "whole", tmp_path / name)
        middle = len(content) // 2
        if damage == "remove":
            (broken / name).unlink()
        else:
            rest = b"\xff" + content[middle + 1 :] if damage == "flip" else b""
            (broken / name).write_bytes(content[:middle] + rest)
        with pytest.raises(mrtool.InputError, match=r"damaged|binary"):
            mrtool.mine(broken, support="1%")


def test_a_later_version_is_refused(tmp_path):
    mrtool.init([["a"]], tmp_path / "shop")
    (tmp_path / "shop" / "mrtool-dataset.json").write_text('{"version": 99}')
    with pytest.raises(mrtool.InputError, match="upgrade mrtool"):
        mrtool.mine(tmp_path / "shop", min_count=1)


def test_init_replaces_only_a_dataset_and_only_when_it_succeeds(tmp_path):
    shop = tmp_path / "shop"
    mrtool.init([["a"]], shop)
    mrtool.init([["b"]], shop)
    with pytest.raises(mrtool.InputError):
        mrtool.init(tmp_path / "missing.csv", shop)
    (shop / "notes.txt").write_text("mine")
    with pytest.raises(mrtool.UsageError, match="not only a dataset"):
        mrtool.init([["c"]], shop)
    assert found(mrtool.mine(shop, min_count=1, target="itemsets")) == {frozenset("b"): 1}
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]
