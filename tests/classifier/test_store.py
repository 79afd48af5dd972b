import shutil
import subprocess
import sys

import pytest

import mrtool
from mrtool.classifier.model_file import model_to_dict
from tests.conftest import ROOT
from tests.support.classifier_tables import mixed_rows, table_file

KILLED = """
import os, sys, mrtool
from mrtool.classifier.store import ModelStore
from mrtool.output.destination import Destination
owner = {"finish": Destination}.get(sys.argv[1], ModelStore)
setattr(owner, sys.argv[1], lambda *arguments: os.kill(os.getpid(), 9))
mrtool.update("model.json", "table.csv", scratch=".")
"""


@pytest.mark.parametrize(
    ("step", "rows"), [("commit", 100), ("finish", 100), ("drop_old_generations", 150)]
)
def test_a_killed_update_leaves_a_model_that_can_be_updated(tmp_path, step, rows):
    every, path = mixed_rows(0, 160), tmp_path / "model.json"
    mrtool.train(every[:100], path, updatable=True)
    table_file(tmp_path, every[100:150])
    assert subprocess.run([sys.executable, "-c", KILLED, step], cwd=tmp_path).returncode == -9
    assert sum(mrtool.load_model(path).class_counts) == rows
    updated = mrtool.update(path, every[rows:])
    assert model_to_dict(updated)["rules"] == model_to_dict(mrtool.train(every, like=path))["rules"]


def test_a_store_that_is_missing_stale_or_damaged_is_refused(tmp_path):
    rows, path, store = mixed_rows(0, 99), tmp_path / "model.json", tmp_path / "model.json.store"
    mrtool.train(rows, path)
    with pytest.raises(mrtool.UsageError, match="--updatable"):
        mrtool.update(path, rows)
    mrtool.train(rows, path, updatable=True)
    old = path.read_bytes()
    mrtool.update(path, rows)
    new = path.read_bytes()
    for model, change, message in [
        (old, lambda: None, "another update"),
        (
            new,
            lambda: store.write_bytes(store.read_bytes().replace(b"basic", b"basis")),
            "checksum",
        ),
        (new, lambda: store.write_bytes(b"x" * 9999), "damaged"),
        (new, store.unlink, "is missing"),
    ]:
        path.write_bytes(model)
        change()
        with pytest.raises(mrtool.InputError, match=message):
            mrtool.update(path, rows)
        assert path.read_bytes() == model


def test_a_store_of_version_1_can_be_updated(tmp_path):
    folder = shutil.copytree(ROOT / "fixtures" / "models-v1", tmp_path / "models")
    rows, path = folder / "rows.csv", folder / "mrmcar.json"
    expected = model_to_dict(mrtool.train([rows, rows], like=path))
    assert model_to_dict(mrtool.update(path, rows))["rules"] == expected["rules"]
