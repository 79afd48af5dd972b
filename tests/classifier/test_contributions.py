import csv
import io
import itertools
import json
import math
import random

import pyarrow.parquet as pq
import pytest

import mrtool
from tests.classifier.test_predict import KINDS, NEW, ROWS
from tests.conftest import ROOT
from tests.support.classifier_tables import patient_rows, table_file, written_model
from tests.support.inputs import save_file

PATIENTS = patient_rows(0, 3000)


def assert_sums(explanations, predictions):
    for explained, predicted in zip(explanations, predictions, strict=True):
        assert (explained["row"], explained["label"]) == (predicted["row"], predicted["label"])
        assert explained["probability"] == predicted["probabilities"][explained["class"]]
        total = explained["base_rate"] + sum(explained["contributions"].values())
        assert total == pytest.approx(explained["probability"], abs=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_contributions_and_the_base_rate_add_up_to_the_probability(tmp_path, kind):
    model = mrtool.train(ROWS, path := tmp_path / "model.json", **KINDS[kind])
    rows = [*NEW, {"age": None, "plan": "new", "spend": 1e9, "fate": "leaves"}]
    predictions = mrtool.predict(model, rows)
    for positive in (None, "pauses"):
        found = mrtool.explain(model, rows, positive=positive)
        assert_sums(found, predictions)
        for one in found:
            assert one["class"] == (positive or one["label"])
            assert one["base_rate"] == sum(x["fate"] == one["class"] for x in ROWS) / len(ROWS)
    in_pieces = mrtool.explain(path, table_file(tmp_path, rows), positive="pauses", split_size=300)
    assert in_pieces.to_pylist() == found.to_pylist()


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_models_of_version_1_are_explained(learner):
    folder = ROOT / "fixtures" / "models-v1"
    arguments = (folder / f"{learner}.json", folder / "rows.csv")
    assert_sums(mrtool.explain(*arguments), mrtool.predict(*arguments))


@pytest.mark.oracle
def test_a_list_of_independent_conditions_gets_its_shapley_values(tmp_path):
    shares = {"a": 0.5, "b": 0.2, "c": 0.25, "unused": 0.5}
    rules = [("ab", 60, 40), ("c", 180, 45), ("", 665, 10)]
    path = written_model(tmp_path, shares, rules)

    def expected(known):
        a, b, c = (known.get(name, shares[name]) for name in "abc")
        return a * b * 0.4 + (1 - a * b) * (c * 0.2 + (1 - c) * 10 / 675)

    rows = [dict(zip(shares, bits, strict=True)) for bits in itertools.product((0, 1), repeat=4)]
    for row, found in zip(rows, mrtool.explain(path, rows), strict=True):
        shapley = dict.fromkeys(shares, 0)
        for order in itertools.permutations(shares):
            known = {}
            for name in order:
                gain = expected(known | {name: row[name]}) - expected(known)
                shapley[name] += gain / math.factorial(len(shares))
                known[name] = row[name]
        assert found["contributions"] == pytest.approx(shapley)
        assert found["contributions"]["unused"] == 0


@pytest.mark.parametrize("learner", ["boosted", "compact"])
def test_planted_risks_get_their_signs_and_noise_gets_little(learner):
    model = mrtool.train(PATIENTS, learner=learner)
    found = mrtool.explain(model, PATIENTS)["contributions"].to_pylist()
    pairs = list(zip(PATIENTS, found, strict=True))
    assert all(one["age"] > 0 for row, one in pairs if row["age"] > 75)
    assert all(one["age"] < 0 for row, one in pairs if row["age"] < 45)
    signs = [(one["smokes"] > 0) == (row["smokes"] == "yes") for row, one in pairs]
    assert sum(signs) > 0.9 * len(signs)
    sizes = {name: sum(abs(one[name]) for one in found) for name in found[0]}
    assert sizes["age"] > sizes["smokes"] > 2 * sizes["ward"]


def test_a_model_with_no_rules_has_nothing_to_explain():
    generator = random.Random(0)
    rows = [{"x": "same", "y": generator.choice("ab")} for _ in range(30)]
    model = mrtool.train(rows, learner="boosted")
    found = mrtool.explain(model, rows)
    assert_sums(found, mrtool.predict(model, rows))
    assert not any(found[0]["contributions"].values())


def test_a_terminal_gets_the_row_s_own_values_with_the_largest_first(tmp_path, cli):
    shares = {"a": 0.5, "b": 0.2, "c": 0.25}
    path = written_model(tmp_path, shares, [("ab", 60, 40), ("c", 180, 45), ("", 665, 10)])
    rows = save_file(tmp_path, "a,b,c\n1,1,0\n,0,unseen\n")
    assert cli("classify", "explain", path, rows, "--format", "table").stdout.decode().split(
        "\n\n"
    )[1:] == [
        "Row 1: 40.0% chance of y = yes, 4.2 times the base rate; label no\n"
        "     9.5%  base rate\n   +21.9   b = 1\n   +11.0   a = 1\n    -2.4   c = 0",
        "Row 2: 1.5% chance of y = yes, 0.16 times the base rate; label no\n"
        "     9.5%  base rate\n    -4.5   c = unseen\n    -1.8   a is missing\n    -1.8   b = 0\n",
    ]


def test_words_among_numbers_belong_to_their_column(tmp_path):
    text = "years,fate\n" + "".join(f"{n},{'new' if n < 11 else 'old'}\n" for n in range(1, 21))
    rows = save_file(tmp_path, text + "under one,trial\n" * 8)
    model = mrtool.train(rows, support="5%", confidence="90%")
    assert list(mrtool.explain(model, rows)[0]["contributions"]) == ["years"]
    mrtool.explain(model, rows, output=tmp_path / "out.txt")
    assert "   years = under one\n" in (tmp_path / "out.txt").read_text()


def test_every_format_has_the_same_numbers_and_keeps_names_as_text(tmp_path):
    rows = [{"id": f"+{n}x", "=x\x1b": f"v\x1b{n % 2}", "y": f"@{n % 2}"} for n in range(20)]
    path = table_file(tmp_path, rows)
    model = mrtool.train(path, support="10%", confidence="90%")
    expected = mrtool.explain(model, path).to_pylist()
    for suffix in ("json", "csv", "parquet", "txt", "xlsx"):
        mrtool.explain(model, path, output=tmp_path / f"out.{suffix}")
    texts = {one: (tmp_path / f"out.{one}").read_text() for one in ("json", "csv", "txt")}
    assert json.loads(texts["json"]) == pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert json.loads(texts["json"]) == expected
    header, *lines = csv.reader(io.StringIO(texts["csv"]))
    assert header[:-1] == ["row", "id", "label", "class", "probability", "base_rate"]
    assert [float(line[-1]) for line in lines] == [x["contributions"]["=x\x1b"] for x in expected]
    assert not any(cell[0] in "=+@" for line in lines for cell in line)
    assert not any("\x1b" in text for text in texts.values())
