import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.oracle import as_mapping


def folder_contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_same_files_for_any_number_of_workers(cli, tmp_path):
    for workers in (1, 3):
        cli("init", GROCERIES, "-o", workers, "--workers", workers, "--split-size", "10K")
    assert folder_contents(tmp_path / "1") == folder_contents(tmp_path / "3")


def test_init_replaces_only_a_dataset_and_only_when_it_succeeds(tmp_path):
    shop = tmp_path / "shop"
    mrtool.init([["a"]], shop)
    mrtool.init([["b"]], shop)
    with pytest.raises(mrtool.InputError):
        mrtool.init(tmp_path / "missing.csv", shop)
    (shop / "notes.txt").write_text("mine")
    with pytest.raises(mrtool.UsageError, match="not only a dataset"):
        mrtool.init([["c"]], shop)
    assert as_mapping(mrtool.mine(shop, min_count=1, target="itemsets")) == {frozenset("b"): 1}
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]


@pytest.mark.parametrize("append", [False, True])
def test_files_that_a_killed_run_left_are_cleared(tmp_path, append):
    shop = tmp_path / "shop"
    mrtool.init([["a"]], shop)
    (shop / ".mrtool-0123456789ab.partial").touch()
    (shop / "part-00001.arrows.0123abcd.partial").touch()
    assert mrtool.init([["b"]], shop, append=append).baskets == (2 if append else 1)
    assert [name for name in folder_contents(shop) if name.endswith(".partial")] == []


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("name", ["notes.partial", "notes.0123abcd.partial", ".mrtool-my.partial"])
def test_a_user_s_unfinished_file_is_never_deleted(tmp_path, name, append):
    shop = tmp_path / "shop"
    mrtool.init([["a"]], shop)
    (shop / name).write_text("mine")
    before = folder_contents(shop)
    with pytest.raises(mrtool.UsageError, match="not only a dataset"):
        mrtool.init([["b"]], shop, append=append)
    assert folder_contents(shop) == before


def test_a_replaced_dataset_keeps_its_permissions(tmp_path):
    shop = tmp_path / "shop"
    mrtool.init([["a"]], shop)
    shop.chmod(0o750)
    mrtool.init([["b"]], shop)
    assert shop.stat().st_mode & 0o777 == 0o750


def test_a_damaged_dataset_is_not_copied(tmp_path):
    mrtool.init([["a"]], tmp_path / "shop")
    with open(tmp_path / "shop" / "part-00000.arrows", "ab") as part:
        part.write(b"x")
    with pytest.raises(mrtool.InputError, match="its checksum is wrong"):
        mrtool.init(tmp_path / "shop", tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["shop"]
