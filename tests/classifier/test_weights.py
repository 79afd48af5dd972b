import random

import pytest

import mrtool
from mrtool.classifier.events import WeightsAbsent
from mrtool.options.learners import LEARNERS
from tests.support.classifier_tables import mixed_rows, table_file
from tests.support.inputs import save_file


@pytest.fixture
def files(tmp_path):
    """Return a file of weighted rows, and one in which each row is repeated that often."""
    generator = random.Random(0)
    pairs = [(row, generator.choice([0, 1, 1, 2, 7])) for row in mixed_rows(0, 80)]
    weighted = table_file(tmp_path, [row | {"n": n} for row, n in pairs], "weighted.csv")
    return weighted, table_file(tmp_path, [row for row, n in pairs for _ in range(n)], "each.csv")


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_weight_counts_as_repeating_the_row_does(tmp_path, files, learner):
    results = []
    for rows, options in zip(files, [{"weight_column": "n"}, {}], strict=True):
        options |= {"learner": learner, "rules": 10}
        path = tmp_path / f"{rows.stem}.json"
        models = [mrtool.train(rows, path, updatable=True, **options), mrtool.update(path, rows)]
        scores = [
            mrtool.evaluate(rows, folds=3, **options),
            mrtool.evaluate(rows, test=rows, **options),
            mrtool.evaluate(rows, model=path),
        ]
        figures = [(one.confusion, one.mean_absolute_error) for one in scores]
        results.append(([model.rules for model in models], figures))
    assert results[0] == results[1]


def test_rows_without_the_column_of_weights_count_once(files):
    weighted, repeated = files
    events = []
    model = mrtool.train(weighted, weight_column="n")
    scored = mrtool.evaluate(repeated, model=model, listeners=[events.append])
    assert scored.predictions == sum(model.class_counts)
    assert [event.column for event in events if isinstance(event, WeightsAbsent)] == ["n"]
    assert mrtool.evaluate(weighted, test=repeated, weight_column="n").confusion == scored.confusion


def test_a_weighted_row_gets_one_answer(tmp_path, files):
    weighted, _ = files
    model = mrtool.train(weighted, weight_column="n")
    assert mrtool.predict(model, weighted)["row"].to_pylist() == list(range(1, 81))
    with pytest.raises(mrtool.UsageError, match="one answer for each row"):
        mrtool.predict(model, weighted, weight_column="n")
    rows = save_file(tmp_path, "age,plan,spend,n\n30,max,1,5\n70,plus,2,3\n")
    mrtool.init(rows, tmp_path / "rows.mrt", layout="table", weight_column="n")
    assert mrtool.predict(model, tmp_path / "rows.mrt")["row"].to_pylist() == [1, 2]


def test_the_total_weight_has_a_limit(tmp_path):
    path, first = tmp_path / "model.json", save_file(tmp_path, "sky,n,fate\nsun,2,a\nrain,2,b\n")
    mrtool.train(first, path, updatable=True, weight_column="n")
    with pytest.raises(mrtool.LimitError, match="2,147,483,647 rows together"):
        mrtool.update(path, save_file(tmp_path, "sky,n,fate\nsun,2147483645,a\n"))
    with pytest.raises(mrtool.LimitError, match="2,147,483,647"):
        mrtool.train(save_file(tmp_path, "sky,n,fate\nsun,2e9,a\nrain,2e9,b\n"), weight_column="n")
