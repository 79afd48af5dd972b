import json
import shutil

import pytest

import mrtool
from tests.conftest import ROOT
from tests.support.inputs import read, save_file

PIECES = {
    "baskets": ["tea jam\ntea\n", "bun tea\n", "jam\nbun fig tea\n"],
    "long": ["order_id,item\n1,tea\n2,jam\n", "order_id,item\n2,bun\n", "item,order_id\nfig,3\n"],
    "table": ["age,doors\n20,2\n31,more\n", "age,doors\n45,4\n", "DOORS,AGE\n2,\n2,70\n4,9\n"],
}


@pytest.mark.parametrize("layout", PIECES)
def test_appending_gives_the_dataset_of_all_the_files(tmp_path, layout):
    paths = [save_file(tmp_path, text, f"{n}.txt") for n, text in enumerate(PIECES[layout])]
    folder = tmp_path / "data.mrt"
    for path in paths:
        mrtool.init(path, folder, append=True)
    assert read(folder) == read(paths)
    manifest = (folder / "mrtool-dataset.json").read_text()
    assert all(json.dumps(one.name) in manifest for one in folder.glob("*.arrows"))


def test_a_failed_append_leaves_the_dataset(tmp_path):
    folder = tmp_path / "data.mrt"
    mrtool.init(save_file(tmp_path, PIECES["table"][0]), folder)
    before = {one: one.read_bytes() for one in folder.iterdir()}
    for text in ("age,doors\nold,2\n", "", "age\n3\n"):
        with pytest.raises(mrtool.MrtoolError):
            mrtool.init(save_file(tmp_path, text), folder, append=True)
    assert {one: one.read_bytes() for one in folder.iterdir()} == before


def test_a_table_of_version_2_keeps_its_types_and_missing_words(tmp_path):
    folder = shutil.copytree(ROOT / "fixtures" / "dataset-v2", tmp_path / "old")
    later = save_file(tmp_path, "id,age,town\nd,30,01/02/2024\ne,41,NA\n")
    mrtool.init(later, folder, append=True)
    assert read(folder)[-2:] == [["age=30", "town=01/02/2024"], ["age=41", "town=NA"]]
