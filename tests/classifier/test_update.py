import json
import random
from fractions import Fraction

import pytest

import mrtool
from mrtool.classifier.model_file import model_to_dict
from mrtool.engine.events import JobFinished
from mrtool.options.learners import LEARNERS
from tests.support import classifier_oracle
from tests.support.classifier_oracle import rules_of
from tests.support.classifier_tables import mixed_rows, nominal_rows, table_file


@pytest.mark.oracle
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


@pytest.mark.parametrize("learner", LEARNERS)
def test_an_update_keeps_the_cuts_and_thresmeets(tmp_path, learner):
    rows, first, second = mixed_rows(0, 700), tmp_path / "first.json", tmp_path / "second.json"
    before = mrtool.train(rows[:300], first, learner=learner, updatable=True)
    after = mrtool.update(first, rows[300:], second)
    assert (after.schema, after.training) == (before.schema, before.training)
    assert model_to_dict(after)["rules"] == model_to_dict(mrtool.train(rows, like=first))["rules"]
    assert sum(mrtool.update(first, rows[:1]).class_counts) == 301
    assert sum(mrtool.update(second, rows[:1]).class_counts) == 701


def test_known_ruleitems_are_counted_only_in_the_new_rows(tmp_path):
    rows, path, events = nominal_rows(3, 2000), tmp_path / "model.json", []
    mrtool.train(table_file(tmp_path, rows), path, updatable=True, support="1%", confidence="40%")
    mrtool.update(path, table_file(tmp_path, rows[:20]), listeners=[events.append])
    jobs = [one for one in events if isinstance(one, JobFinished) and one.name == "count_2"]
    assert [job.counters["ROWS"] for job in jobs] == [20]


SPELT = [["3.1", "AA", 0, "no", "p"], ["beta", "BB", 1, "yes", "q"]] * 10
RESPELT = [
    ["3.10", "aa", "0.0", "NO", "q"],
    ["1.0", "b", 1, "", "Q"],
    ["1", "B", 0, "no", "p"],
] * 15


@pytest.mark.parametrize("ignore_case", [False, True])
def test_an_update_tells_values_apart_as_training_does(tmp_path, ignore_case):
    path = tmp_path / "model.json"
    options = {"support": "5%", "confidence": "50%", "ignore_case": ignore_case}
    mrtool.train(table_file(tmp_path, SPELT), path, updatable=True, **options)
    updated = mrtool.update(path, table_file(tmp_path, RESPELT))
    fresh = mrtool.train(table_file(tmp_path, SPELT + RESPELT), **options)
    assert [one.last_code for one in updated.schema.features] == [5, 3 if ignore_case else 5, 2, 2]
    assert len(updated.schema.classes) == (2 if ignore_case else 3)
    texts = [json.dumps(model_to_dict(one)["rules"], sort_keys=True) for one in (updated, fresh)]
    assert texts[0].lower() == texts[1].lower()


def test_an_update_says_which_rules_came_and_went(tmp_path, cli):
    rows = [["sun", "walk"], ["rain", "read"]] * 5
    options = {"support": "5%", "confidence": "50%", "updatable": True}
    mrtool.train(table_file(tmp_path, rows), tmp_path / "model.json", **options)
    more = table_file(tmp_path, [["rain", "walk"]] * 9 + [["Sun", "read"]] * 2)
    said = cli("classify", "update", "model.json", more).stderr.splitlines()
    assert [line for line in said if not line.startswith("Level")][1:6] == [
        "Kept new values of c0 apart, as training does: Sun from sun",
        "2 rules came, and 1 went",
        "Came: IF c0 = Sun THEN c1 = read",
        "Came: IF c0 = rain THEN c1 = walk",
        "Went: IF c0 = rain THEN c1 = read",
    ]


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_order_in_which_values_arrive_does_not_matter(tmp_path, learner):
    rows, path = nominal_rows(5, 400), tmp_path / "model.json"
    rows.sort(key=lambda row: "a" in row[:2])
    first = sum("a" not in row[:2] for row in rows)
    mrtool.train(table_file(tmp_path, rows[:first]), path, learner=learner, updatable=True)
    fresh = model_to_dict(mrtool.train(table_file(tmp_path, rows), like=path))
    updated = model_to_dict(mrtool.update(path, table_file(tmp_path, rows[first:])))
    del updated["store"]
    assert updated == fresh
