import pytest

import mrtool
from tests.support.classifier_tables import mixed_rows, table_file
from tests.support.inputs import as_csv, save_file

ROWS = mixed_rows(0, 400)
NEW = mixed_rows(1, 150)


@pytest.fixture(scope="module")
def model():
    return mrtool.train(ROWS)


def test_columns_of_0_and_1_are_values_even_if_they_say_nothing_alone(tmp_path, cli):
    rows = [[a, b, 7 + n % 2, a ^ b] for n in range(10) for a in (0, 1) for b in (0, 1)]
    path = table_file(tmp_path, [*rows, [0, 0, 7, "NA"]])
    said = cli("classify", "train", path, "-o", "model.json").stderr
    assert "Left out 1 row with no c3" in said
    assert "IF c0 = 1 AND c1 = 1 THEN c3 = 0" in mrtool.show(tmp_path / "model.json")
    notes = mrtool.train(path, support="10%", confidence="50%").notes
    assert "Did not use c2: no cut tells the classes apart" in notes


@pytest.mark.parametrize("form", ["order", "case", "comma", "dataset", "one row", "no label"])
def test_columns_are_matched_by_name(tmp_path, model, form):
    expected = mrtool.predict(model, NEW)["label"].to_pylist()
    lines = [list(NEW[0]), *([("" if x is None else str(x)) for x in row.values()] for row in NEW)]
    texts = {
        "order": as_csv([["note", *line[::-1]] for line in lines]),
        "case": "New customers\n\n" + as_csv(lines).upper(),
        "comma": as_csv(lines).replace(",", ";").replace(".", ","),
        "one row": as_csv(lines[:2]),
        "no label": as_csv([line[:-1] for line in lines]),
    }
    path = save_file(tmp_path, texts.get(form, as_csv(lines)))
    if form == "dataset":
        mrtool.init(path, path := tmp_path / "new.mrt", layout="table")
    found = mrtool.predict(model, path)["label"].to_pylist()
    assert found == expected[: 1 if form == "one row" else None]


def test_numbers_that_were_names_in_training_stay_names(tmp_path):
    rows = [[doors, label] for doors, label in [("2", "0.0"), ("4", "1.0"), ("more", "1.0")] * 4]
    trained = mrtool.train(table_file(tmp_path, rows))
    found = mrtool.predict(trained, save_file(tmp_path, "c0\n2\n4.0\n"))
    assert found["label"].to_pylist() == ["0.0", "1.0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,plan\n30,max\n", "lacks the column spend"),
        (
            "age,plan,spend\n30,max,1\nold,max,2\n",
            "line 3: 'old' in the column age is not a number",
        ),
    ],
)
def test_rows_that_do_not_fit_are_refused(tmp_path, model, text, message):
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.predict(model, save_file(tmp_path, text))


SHOPS = [[n % 7, 100 + n % 11, "ab"[n % 2], ["no", "yes"][n % 2]] for n in range(60)]


@pytest.mark.parametrize(
    "text",
    ["plan\na\nb\n", "age,shop_id,plan\nold,1,a\n1/2/2024,2,b\n", "plan;age\na;1,5\nb;1.5\n"],
)
def test_predicting_reads_only_the_columns_that_the_rules_use(tmp_path, text):
    training = save_file(tmp_path, as_csv([["age", "shop_id", "plan", "left"], *SHOPS]))
    model = mrtool.train(training, support="30%", confidence="90%", delimiter=",")
    found = mrtool.predict(model, save_file(tmp_path, text))
    assert (found["label"].to_pylist(), found.column_names[1]) == (["no", "yes"], "label")
    scored = save_file(tmp_path, "age,plan,left\nold,a,no\n3,b,no\n3,,no\n")
    assert mrtool.evaluate(scored, model=model).correct == 2
    assert len(mrtool.predict(model, save_file(tmp_path, "age,plan\n3,\n4,a\n"))) == 2


@pytest.mark.parametrize("header", [True, False])
def test_a_model_with_no_conditions_needs_no_column(tmp_path, header):
    def saved(rows):
        return table_file(tmp_path, rows) if header else save_file(tmp_path, as_csv(rows))

    model = mrtool.train(saved(SHOPS), support="90%", confidence="90%", header=header)
    assert model.size == 0
    assert len(mrtool.predict(model, saved([[1, "1/2/2024"], ["old", "2/1/2024"], [3, ""]]))) == 3


def test_a_model_s_file_lists_no_values_that_are_mostly_one_row_s(tmp_path):
    rows = [[f"Dr {n}" if n < 10 else "none", *row] for n, row in enumerate(SHOPS)]
    assert "Dr " not in mrtool.show(mrtool.train(table_file(tmp_path, rows)), format="json")
