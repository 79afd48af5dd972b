import numpy as np
import pyarrow as pa
import pytest

import mrtool

ROWS = 1000
RANDOM = np.random.default_rng(0)
COUNT = np.arange(ROWS)
PLAN = RANDOM.choice(["basic", "plus"], ROWS)
NOISE = RANDOM.choice(["no", "yes"], ROWS)
RISING = np.where(RANDOM.random(ROWS) < COUNT / ROWS, "yes", "no")
IDENTIFIERS = {
    "a count": (COUNT + 1, NOISE, "numbers"),
    "a count in a file sorted by label": (COUNT + 70_001, np.sort(NOISE), "numbers"),
    "shuffled": (RANDOM.permutation(COUNT) + 5000, NOISE, "numbers"),
    "with gaps": (RANDOM.choice(15 * ROWS, ROWS, replace=False), NOISE, "numbers"),
    "in tens": (10 * COUNT + 10, NOISE, "numbers"),
    "by year": (2_020_000 + 10_000 * (COUNT // 250) + COUNT % 250, RISING, "numbers"),
    "a few twice": (np.append(COUNT[10:], COUNT[-10:]), NOISE, "numbers"),
    "names": ([f"Ann {number % 950}" for number in COUNT], NOISE, "names"),
}
MEASUREMENTS = {
    "distinct": (RANDOM.choice(10**7, ROWS, replace=False), NOISE),
    "sorted": (np.sort(RANDOM.integers(0, 20 * ROWS, ROWS)), NOISE),
    "fractions": (COUNT / 4, NOISE),
    "a planned series": (25 * COUNT + 100, RISING),
    "days": (np.datetime64("2020-01-01") + COUNT, NOISE),
    "codes that repeat": ([f"shop {number % 300}" for number in COUNT], NOISE),
}


def table(cells, labels, **more):
    return pa.table({"plan": PLAN, "size": cells, **more, "left": labels})


def features(model):
    return [feature.name for feature in model.schema.features]


@pytest.mark.parametrize("case", IDENTIFIERS)
def test_a_column_that_identifies_the_rows_is_left_out(case):
    cells, labels, verb = IDENTIFIERS[case]
    model = mrtool.train(table(cells, labels), rules=1)
    assert features(model) == ["plan"]
    note = f"Left out size, which only {verb} the rows; to learn from it, add --keep-column size"
    assert note in model.notes


@pytest.mark.parametrize("case", MEASUREMENTS)
def test_a_measurement_is_kept(case):
    assert features(mrtool.train(table(*MEASUREMENTS[case]), rules=1)) == ["plan", "size"]


def test_neither_weights_nor_splits_hide_row_numbers(tmp_path):
    path = tmp_path / "rows.csv"
    table(IDENTIFIERS["with gaps"][0], NOISE, n=1 + COUNT % 3).to_pandas().to_csv(path, index=False)
    model = mrtool.train(path, weight_column="n", memory="1M", split_size=4000, rules=1)
    assert features(model) == ["plan"]


def test_identifiers_can_be_kept():
    rows = table(COUNT, NOISE, id=COUNT)
    assert features(mrtool.train(rows, keep_column=["SIZE", "id"])) == ["plan", "size", "id"]
    with pytest.raises(mrtool.UsageError, match="keep-column"):
        mrtool.train(rows, keep_column="colour")
    with pytest.raises(mrtool.InputError, match=r"no column to learn from.*--keep-column size"):
        mrtool.train(pa.table({"size": COUNT + 500, "left": NOISE}))


def test_evaluation_and_updates_leave_it_out_too(tmp_path):
    rows, path = table(COUNT, np.sort(NOISE)), tmp_path / "model.json"
    assert mrtool.evaluate(rows, folds=2, rules=1).accuracy < 0.6
    mrtool.train(rows, path, updatable=True, rules=1)
    assert any("Left out size" in note for note in mrtool.update(path, rows.drop("size")).notes)


@pytest.mark.parametrize("command", ["classify train", "evaluate --folds 2 --format csv"])
def test_a_command_says_once_what_it_left_out(tmp_path, cli, command):
    table(COUNT, NOISE).to_pandas().to_csv(tmp_path / "rows.csv", index=False)
    assert cli(*command.split(), "rows.csv", "--rules", "1").stderr.count("Left out size") == 1


@pytest.mark.parametrize(("header", "is_left_out"), [("Patient Name", True), ("ward_name", False)])
def test_people_s_names_are_left_out_though_each_has_many_rows(header, is_left_out):
    rows = [
        {header: f"Jo {person}", "age": 20 + person, "ill": "yes" if person % 3 else "no"}
        for person in range(30)
        for _ in range(12)
    ]
    assert (header in dict(mrtool.train(rows).schema.left_out)) == is_left_out
