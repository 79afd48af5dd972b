"""The learner `boosted`, on noise and on planted signal."""

import numpy as np
import pytest

from mrtool.classifier.data.rows import Block, InMemoryRows
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.classifier.learners.boosted import bins, learner
from mrtool.classifier.learners.boosted.folds import example_numbers
from mrtool.classifier.predict import Predictor
from mrtool.classifier.text import if_then_text
from mrtool.classifier.train import train_models
from mrtool.options.learners import TrainingOptions

MEMORY_BYTES = 1 << 26


def as_block(labels, numbers=(), values=()):
    """Values are counted from 0."""
    return Block(
        np.array(numbers, float).reshape(-1, len(labels)),
        np.array(values, np.int32).reshape(-1, len(labels)) + 1,
        np.array(labels, np.int32),
    )


def train(block, **options):
    numeric = [Feature(f"x{n}", None) for n in range(len(block.numbers))]
    nominal = [
        Feature(f"c{n}", tuple(f"v{value}" for value in range(codes.max())))
        for n, codes in enumerate(block.codes)
    ]
    classes = tuple(f"k{label}" for label in range(block.labels.max() + 1))
    schema = FeatureSchema((*numeric, *nominal), "y", classes)
    training = TrainingOptions(learner="boosted", **options)
    return train_models(InMemoryRows(block, MEMORY_BYTES), schema, [training])[0]


def probabilities(model, block):
    pieces = Predictor(model, explains=False).predict(block, MEMORY_BYTES)
    return np.vstack([piece.probabilities[piece.outcomes] for _, piece in pieces])


def log_loss(risks, labels):
    return -np.log(risks[np.arange(len(labels)), labels]).mean()


def noted(model, text):
    return any(text in note for note in model.notes)


def noise(seed, rows, shares=(0.8, 0.2)):
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    return as_block(labels, random.normal(size=(5, rows)), random.integers(12, size=(2, rows)))


def logistic(seed, rows):
    """Return rows whose log odds are a sum over two of five columns, and their true risks."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(5, rows))
    risks = 1 / (1 + np.exp(2.5 - numbers[0] - (numbers[1] > 0.5)))
    return as_block(random.random(rows) < risks, numbers), np.column_stack([1 - risks, risks])


@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.97, 0.03), (0.4, 0.3, 0.2, 0.1)])
def test_noise_seldom_gets_rules_and_is_then_hardly_worse_than_the_base_rate(shares):
    models = [train(noise(seed, 400, shares)) for seed in range(20)]
    assert sum(model.size > 0 for model in models) <= 3
    assert all(noted(model, "Made no rules") == (model.size == 0) for model in models)
    new = noise(99, 3000, shares)
    losses = [log_loss(probabilities(model, new), new.labels) for model in models]
    assert np.mean(losses) < 1.02 * log_loss(np.tile(shares, (new.size, 1)), new.labels)


def test_eight_no_and_two_yes_give_about_the_base_rate():
    block = noise(0, 10)._replace(labels=np.int32([0] * 8 + [1] * 2))
    assert probabilities(train(block), block)[:, 1] == pytest.approx(2.5 / 11, abs=0.001)


@pytest.mark.parametrize("labels", [[0], [0, 1], [0, 0, 0], [0, 1, 2]])
def test_a_table_too_small_to_hold_rows_out_gets_no_rules(labels):
    assert train(as_block(labels, [range(len(labels))])).size == 0


def test_risks_are_near_the_true_ones_and_rules_are_short():
    model = train(logistic(0, 6000)[0])
    new, truth = logistic(1, 20_000)
    risks = probabilities(model, new)
    assert log_loss(risks, new.labels) < 1.02 * log_loss(truth, new.labels)
    for rows in np.array_split(np.argsort(risks[:, 1]), 5):
        assert risks[rows, 1].mean() == pytest.approx(truth[rows, 1].mean(), abs=0.025)
    assert np.mean([len(rule.antecedent) for rule in model.rules]) < 2


def test_a_rare_fault_is_found():
    random = np.random.default_rng(0)
    values = random.integers(16, size=(6, 6000))
    is_faulty = (values[0] == 1) & (values[1] == 2)
    block = as_block(random.random(6000) < np.where(is_faulty, 0.9, 0.005), values=values)
    risks = probabilities(train(block), block)[:, 1]
    assert risks[is_faulty].mean() > 0.6
    assert risks[~is_faulty].mean() < 0.01


def test_an_exclusive_or_is_found():
    values = np.random.default_rng(0).integers(2, size=(8, 600))
    block = as_block(values[0] ^ values[1], values=values)
    assert log_loss(probabilities(train(block), block), block.labels) < 0.05


def test_values_that_act_alike_are_one_set():
    values = np.random.default_rng(0).integers(10, size=(2, 1000))
    model = train(as_block(np.isin(values[0], [2, 5, 7]), values=values), rules=1)
    assert if_then_text(model, model.rules[0]).startswith("IF c0 in (v2, v5, v7) THEN")


def test_more_values_than_a_byte_holds_are_used_but_not_one_that_could_be_a_name():
    values = np.repeat(np.arange(601), [20] * 600 + [9])
    is_positive = np.isin(values, [3, 300, 599, 600])
    block = as_block(is_positive, values=[values]).take(np.random.default_rng(0).permutation(12009))
    model = train(block)
    new = as_block([0] * 5, values=[[3, 300, 599, 600, 4]])
    assert (probabilities(model, new)[:, 1] > 0.5).tolist() == [True, True, True, False, False]
    assert not noted(model, "commonest")


def test_the_values_that_are_left_out_are_noted(monkeypatch):
    monkeypatch.setattr(bins, "MAX_EXTRA_BYTES", 1)
    values = np.tile(np.arange(501), 10)
    assert noted(train(as_block(values < 5, values=[values])), "the 500 commonest values of c0")


def test_the_size_follows_the_data():
    random = np.random.default_rng(0)
    numbers = random.random((3, 5000))
    cells = (numbers[0] * 6).astype(int) * 5 + (numbers[1] * 5).astype(int)
    many, two = as_block(cells, numbers), as_block(numbers[0] > 0.5, numbers)
    model = train(many.slice(0, 4000))
    new = many.slice(4000, 5000)
    assert (probabilities(model, new).argmax(axis=1) == new.labels).mean() > 0.95
    assert model.size > 2 * train(two).size


def test_a_limit_on_work_is_noted_and_a_number_of_rules_lifts_it(monkeypatch):
    monkeypatch.setattr(learner, "BASE_WORK", 0)
    monkeypatch.setattr(learner, "WORK_PER_CELL", 10)
    block = logistic(0, 3000)[0]
    limited, free = train(block), train(block, rules=300)
    assert noted(limited, "Stopped after")
    assert not noted(free, "Stopped")
    assert 2 * limited.size < free.size <= 300


@pytest.mark.parametrize("min_rows", [40, 300])
def test_min_rows_and_max_length_are_obeyed(min_rows):
    numbers = np.random.default_rng(0).random((4, 1500))
    model = train(as_block(numbers.prod(axis=0) > 0.1, numbers), min_rows=min_rows, max_length=3)
    assert min(sum(rule.counts) for rule in model.rules) >= min_rows
    assert 1 < max(len(rule.antecedent) for rule in model.rules) <= 3


def test_the_copies_of_weighted_rows_are_not_learnt_by_heart():
    copies = np.arange(1000).repeat(8)
    assert train(noise(0, 1000).take(copies)).size == 0
    model = train(logistic(0, 1000)[0].take(copies))
    new, truth = logistic(1, 5000)
    assert log_loss(probabilities(model, new), new.labels) < 1.08 * log_loss(truth, new.labels)


def test_the_rows_of_a_table_of_counts_are_separate_examples():
    patterns = np.arange(150).repeat(3)
    weighted = as_block(patterns // 75, values=[patterns])
    assert example_numbers(weighted).tolist() == patterns.tolist()
    counts = as_block(patterns // 75, values=[patterns % 75])
    assert example_numbers(counts).tolist() == list(range(450))
    assert example_numbers(weighted.slice(0, 30)).tolist() == list(range(30))


@pytest.mark.parametrize(("rows", "cuts"), [(800, 15), (5000, 49), (20_000, 127)])
def test_cut_points_grow_with_the_rows_and_are_round(rows, cuts):
    random = np.random.default_rng(0)
    model = train(as_block(random.integers(2, size=rows), [random.random(rows) * 10_000]))
    found = np.array(model.schema.features[0].cuts)
    assert len(found) == pytest.approx(cuts, abs=1)
    assert (found % 10 == 0).all()
