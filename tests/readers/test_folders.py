import json

import pyarrow as pa
import pytest
from pyarrow import csv, feather, parquet

import mrtool
from tests.support.inputs import read


def save(path, write=parquet.write_table, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    write(pa.table(columns), path)
    return path


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather, csv.write_csv])
def test_folders_give_columns(tmp_path, write):
    root = tmp_path / "run=7"
    folders = ["y=1/shop=__HIVE_DEFAULT_PARTITION__", "y=1/shop=a%2Fb%3D", "y=1/shop=c/more"]
    paths = [save(root / one / "n=1.part", write, size=["S"], age=["old"]) for one in folders]
    shops = [[], ["shop=a/b="], ["shop=c"]]
    assert read(paths, layout="table") == [["size=S", "age=old", *shop] for shop in shops]
    assert read(root, layout="table") == [["size=S", "age=old", "y=1", *shop] for shop in shops]
    assert read(root, layout="table", item_column="shop") == shops
    assert read(root, layout="table", item_column="shop", rows="shop = 'c' and y < 2") == shops[2:]
    assert read(paths[1], layout="table") == [["size=S", "age=old"]]


def test_a_column_in_the_file_outranks_its_folder(tmp_path):
    save(tmp_path / "shop=a" / "part", size=["S"], Shop=["x"])
    save(tmp_path / "shop=b" / "part", size=["L"], Shop=["y"])
    assert read(tmp_path, layout="table") == [["size=S", "Shop=x"], ["size=L", "Shop=y"]]


def test_a_folder_may_be_part_of_the_id(tmp_path):
    for shop in "ab":
        save(tmp_path / f"_shop={shop}" / "part", order=[1, 1], item=["tea", shop])
    found = read(tmp_path, basket_column=["_shop", "order"], keep_ids=True)
    assert found == [("a|1", ["tea", "a"]), ("b|1", ["tea", "b"])]


def save_delta(folder, last_commit, version=1):
    names = ["day=1/old", "day=1/new one", "day=2/kept"]
    for number, name in enumerate(names):
        save(folder / name, order=[number, number], item=["tea", name[6:]])
    first = [{"add": {"path": name, "partitionValues": {"day": name[4]}}} for name in names[::2]]
    (folder / "_delta_log").mkdir()
    for number, actions in [(0, first), (version, last_commit)]:
        text = "\n".join(map(json.dumps, actions))
        (folder / "_delta_log" / f"{number:020}.json").write_text(text)


def test_a_delta_table_gives_its_live_files(tmp_path):
    save_delta(tmp_path, [{"add": {"path": "day=1/new%20one"}}, {"remove": {"path": "day=1/old"}}])
    assert read(tmp_path) == [["tea", "new one"], ["tea", "kept"]]
    assert read(tmp_path, rows="day = 2") == [["tea", "kept"]]
    for part in (tmp_path / "day=1", sorted(tmp_path.glob("day*/*"))):
        with pytest.raises(mrtool.InputError, match="part of the Delta table"):
            read(part)


@pytest.mark.parametrize(
    ("action", "version", "message"),
    [
        ({"add": {"path": "day=1/old", "deletionVector": {"cardinality": 1}}}, 1, "deletion vec"),
        ({"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}, 1, "column map"),
        ({"protocol": {"readerFeatures": ["catalogManaged"]}}, 1, "feature catalogManaged"),
        ({"add": {"path": "%2E./other"}}, 1, "outside its folder"),
        ({"add": {"path": "ab/new", "partitionValues": {"day": "1"}}}, 1, "are not folders"),
        ({"add": {}}, 1, "damaged log"),
        ({}, 2, "checkpoint"),
    ],
)
def test_a_delta_table_that_needs_more_than_a_list_of_files(tmp_path, action, version, message):
    save_delta(tmp_path, [action], version)
    with pytest.raises(mrtool.InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    ("marker", "message"),
    [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_other_table_formats_are_refused(tmp_path, marker, message):
    save(tmp_path / "sales" / marker, a=[1])
    with pytest.raises(mrtool.InputError, match=f"sales is an? {message} table"):
        read(tmp_path)
