from collections import Counter

import numpy as np
import pytest

import mrtool
from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.rows import Block, InMemoryRows
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.classifier.data.vertical import pack_antecedents
from mrtool.classifier.model import Model, Rule, unpack_antecedents
from mrtool.classifier.model_file import model_to_dict
from mrtool.classifier.predict import Predictor
from mrtool.classifier.text import if_then_text
from mrtool.classifier.train import LEARNER_TABLE, Learner, one_at_a_time, train_models
from mrtool.options.learners import LEARNERS, TrainingOptions
from tests.support.classifier_oracle import meets
from tests.support.classifier_tables import mixed_rows, table_file

ROWS = mixed_rows(0, 400)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_model_has_the_same_bytes_however_it_is_run(tmp_path, learner):
    path, texts = table_file(tmp_path, mixed_rows(0, 3000)), set()
    for options in ({"workers": 1}, {"workers": 2, "split_size": "5K", "memory": "8M"}):
        mrtool.train(path, tmp_path / "model.json", learner=learner, **options)
        texts.add((tmp_path / "model.json").read_bytes())
    assert len(texts) == 1


@pytest.mark.parametrize("learner", ["mrmcar", "compact"])
@pytest.mark.parametrize("wanted", [1, 4])
def test_a_number_of_rules(learner, wanted):
    assert mrtool.train(mixed_rows(2, 800), learner=learner, rules=wanted).size == wanted


@pytest.mark.oracle
@pytest.mark.parametrize("learner", ["boosted", "compact"])
def test_counts_are_of_real_rows(learner):
    described, free = model_to_dict(mrtool.train(ROWS, learner=learner)), ROWS
    for rule in described["rules"]:
        own = [row for row in free if all(meets(test, row) for test in rule["if"])]
        assert rule["counts"] == Counter(row["fate"] for row in own)
        free = free if learner == "boosted" else [row for row in free if row not in own]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "fat"], "has no column fat"),
        (["--label", "spend"], "different labels"),
        (["--rank", "conf-conf"], "not an order"),
        (["--learner", "boosted", "--support", "1%"], "for --learner mrmcar"),
        (["--support", "10"], "10%"),
        (["--updatable"], "give -o a file"),
        (["-o", "table.csv"], "would overwrite"),
    ],
)
def test_bad_options(tmp_path, cli, options, message):
    table_file(tmp_path, ROWS)
    assert message in cli("classify", "train", "table.csv", *options, status=2).stderr


def test_every_learner_that_may_be_asked_for_is_in_the_table():
    assert set(LEARNER_TABLE) == set(LEARNERS)


def fit_one_rule(rows, training):
    """A whole learner: the condition that matches most rows of the last class and no others."""
    conditions, _ = split_conditions(rows, min_count=1)
    candidates = pack_antecedents([[number] for number in range(len(conditions.features))])
    counts = rows.count_matches("count", conditions, candidates)
    best = int(np.where(counts[:, 0] == 0, counts[:, 1], 0).argmax())
    antecedent = unpack_antecedents(conditions, candidates)[best]
    rules = (
        Rule(antecedent, 1, tuple(counts[best].tolist())),
        Rule((), 0, tuple((rows.class_counts - counts[best]).tolist())),
    )
    return Model(rows.schema, training, tuple(rows.class_counts.tolist()), rules)


def test_a_new_learner_needs_only_an_entry_in_the_table(monkeypatch):
    learner = Learner(one_at_a_time(fit_one_rule), cuts_at_quantiles=False)
    monkeypatch.setitem(LEARNER_TABLE, "one-rule", learner)
    ages = np.arange(40.0)
    block = Block(ages[None], np.empty((0, 40), np.int32), (ages >= 30).astype(np.int32))
    schema = FeatureSchema((Feature("age", None),), "buys", ("no", "yes"))
    trainings = [TrainingOptions(learner="one-rule"), TrainingOptions(learner="boosted", rules=1)]
    model, other = train_models(InMemoryRows(block, 1 << 20), schema, trainings)
    assert if_then_text(model, model.rules[0]) == "IF age > 29 THEN buys = yes"
    assert other.is_additive
    ((_, predictions),) = Predictor(model).predict(block, 1 << 20)
    assert predictions.labels[predictions.outcomes].tolist() == block.labels.tolist()
