import json
import random
import shutil
import subprocess
import sys
from fractions import Fraction

import pytest

import mrtool
from mrtool.classifier.model_file import describe
from mrtool.engine.events import JobFinished
from tests.conftest import ROOT
from tests.support import classifier_oracle
from tests.support.classifier_oracle import mixed_rows, nominal_rows, rules_of, table_file
from tests.support.inputs import read, saved


@pytest.mark.parametrize("seed", range(16))
def test_updates_give_the_model_of_all_the_rows(tmp_path, seed):
    generator, rows, path = random.Random(seed), nominal_rows(seed, 150), tmp_path / "model.json"
    rows[100:130] = [["aa", *row[1:-1], "new"] for row in rows[100:130]]
    settings = {
        "support": Fraction(generator.choice([1, 4, 10]), 100),
        "confidence": Fraction(2, 5),
        "rank": generator.choice(["conf-supp-ratt", "conf-att-supp"]),
        "match": generator.choice(["exact", "any"]),
    }
    mrtool.train(table_file(tmp_path, rows[:60]), path, updatable=True, header=True, **settings)
    for start, stop in [(60, 61), (61, 125), (125, 150)]:
        model = mrtool.update(path, table_file(tmp_path, rows[start:stop]))
        assert rules_of(model) == classifier_oracle.mrmcar(rows[:stop], **settings)
    assert rules_of(mrtool.load_model(path)) == rules_of(model)


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_an_update_keeps_the_cuts_and_thresholds(tmp_path, learner):
    rows, first, second = mixed_rows(0, 700), tmp_path / "first.json", tmp_path / "second.json"
    before = mrtool.train(rows[:300], first, learner=learner, updatable=True)
    after = mrtool.update(first, rows[300:], second)
    assert (after.heading, after.training) == (before.heading, before.training)
    assert describe(after)["rules"] == describe(mrtool.train(rows, like=first))["rules"]
    assert sum(mrtool.update(first, rows[:1]).class_counts) == 301
    assert sum(mrtool.update(second, rows[:1]).class_counts) == 701


def test_known_ruleitems_are_counted_only_in_the_new_rows(tmp_path):
    rows, path, events = nominal_rows(3, 2000), tmp_path / "model.json", []
    mrtool.train(table_file(tmp_path, rows), path, updatable=True, support="1%", confidence="40%")
    mrtool.update(path, table_file(tmp_path, rows[:20]), listeners=[events.append])
    jobs = [one for one in events if isinstance(one, JobFinished) and one.name == "count_2"]
    assert [job.counters["ROWS"] for job in jobs] == [20]


KILLED = """
import os, sys, mrtool
from mrtool.classifier.store import ModelStore
from mrtool.output.destination import Destination
owner = {"finish": Destination}.get(sys.argv[1], ModelStore)
setattr(owner, sys.argv[1], lambda *arguments: os.kill(os.getpid(), 9))
mrtool.update("model.json", "table.csv", scratch=".")
"""


@pytest.mark.parametrize(("step", "rows"), [("commit", 100), ("finish", 100), ("forget_old", 150)])
def test_a_killed_update_leaves_a_model_that_can_be_updated(tmp_path, step, rows):
    every, path = mixed_rows(0, 160), tmp_path / "model.json"
    mrtool.train(every[:100], path, updatable=True)
    table_file(tmp_path, every[100:150])
    assert subprocess.run([sys.executable, "-c", KILLED, step], cwd=tmp_path).returncode == -9
    assert sum(mrtool.load_model(path).class_counts) == rows
    updated = mrtool.update(path, every[rows:])
    assert describe(updated)["rules"] == describe(mrtool.train(every, like=path))["rules"]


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
    expected = describe(mrtool.train([rows, rows], like=path))
    assert describe(mrtool.update(path, rows))["rules"] == expected["rules"]


PIECES = {
    "baskets": ["tea jam\ntea\n", "bun tea\n", "jam\nbun fig tea\n"],
    "long": ["order_id,item\n1,tea\n2,jam\n", "order_id,item\n2,bun\n", "item,order_id\nfig,3\n"],
    "table": ["age,doors\n20,2\n31,more\n", "age,doors\n45,4\n", "DOORS,AGE\n2,\n2,70\n4,9\n"],
}


@pytest.mark.parametrize("layout", PIECES)
def test_appending_gives_the_dataset_of_all_the_files(tmp_path, layout):
    paths = [saved(tmp_path, text, f"{n}.txt") for n, text in enumerate(PIECES[layout])]
    folder = tmp_path / "data.mrt"
    for path in paths:
        mrtool.init(path, folder, append=True)
    assert read(folder) == read(paths)
    manifest = (folder / "mrtool-dataset.json").read_text()
    assert all(json.dumps(one.name) in manifest for one in folder.glob("*.arrows"))


def test_a_failed_append_leaves_the_dataset(tmp_path):
    folder = tmp_path / "data.mrt"
    mrtool.init(saved(tmp_path, PIECES["table"][0]), folder)
    before = {one: one.read_bytes() for one in folder.iterdir()}
    for text in ("age,doors\nold,2\n", "", "age\n3\n"):
        with pytest.raises(mrtool.MrtoolError):
            mrtool.init(saved(tmp_path, text), folder, append=True)
    assert {one: one.read_bytes() for one in folder.iterdir()} == before
