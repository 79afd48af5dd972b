import csv
import io
import json
import math
from collections import Counter

import pyarrow.parquet as pq
import pytest

import mrtool
from mrtool.classifier.model_file import describe
from tests.conftest import ROOT
from tests.support.classifier_oracle import holds, mixed_rows, table_file
from tests.support.inputs import as_csv, saved

ROWS, NEW = mixed_rows(0, 400), mixed_rows(1, 150)
KINDS = {
    "single": {},
    "any": {"match": "any", "support": "2%", "confidence": "40%"},
    "group": {"predict": "group"},
    "boosted": {"learner": "boosted"},
    "compact": {"learner": "compact"},
}


def by_hand(described, row):
    """The probabilities that the manual promises, and the numbers of the rules that match."""
    rules = [*described["rules"], described["default"] | {"if": []}]
    numbers = [n for n, rule in enumerate(rules, 1) if all(holds(x, row) for x in rule["if"])]
    matched = [rules[number - 1] for number in numbers]
    scores = matched[0].get("probabilities", matched[0]["counts"])
    if described["learner"] == "boosted":
        totals = {c: sum(x["weights"].get(c, 0) for x in matched) for c in described["classes"]}
        scores = {label: math.exp(total) for label, total in totals.items()}
    elif described["settings"].get("predict") == "group" and matched[1:]:
        scores = Counter(rule["label"] for rule in matched[:-1])
    return {c: scores.get(c, 0) / sum(scores.values()) for c in described["classes"]}, numbers


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_follow_from_the_model_s_file(tmp_path, kind):
    path = tmp_path / "model.json"
    model = mrtool.train(ROWS, path, **KINDS[kind])
    described = json.loads(path.read_text())
    rows = [*NEW, {"age": None, "plan": "new", "spend": 1e9, "fate": "leaves"}]
    found = mrtool.predict(path, table_file(tmp_path, rows), split_size=900).to_pylist()
    assert found == mrtool.predict(model, rows).to_pylist()
    for number, (row, one) in enumerate(zip(rows, found, strict=True), 1):
        chances, matched = by_hand(described, row)
        assert (one["row"], one["probabilities"]) == (number, pytest.approx(chances))
        assert chances[one["label"]] == pytest.approx(max(chances.values()))
        assert set(one["rules"]) <= set(matched)
        assert one["rules"] == matched[:1] or kind in ("group", "boosted")
    assert sum(row["fate"] == one["label"] for row, one in zip(rows, found, strict=True)) > 130
    assert describe(mrtool.load_model(path)) == described


@pytest.mark.parametrize("learner", ["boosted", "compact"])
def test_counts_are_of_real_rows(learner):
    described, free = describe(mrtool.train(ROWS, learner=learner)), ROWS
    for rule in described["rules"]:
        own = [row for row in free if all(holds(test, row) for test in rule["if"])]
        assert rule["counts"] == Counter(row["fate"] for row in own)
        free = free if learner == "boosted" else [row for row in free if row not in own]


@pytest.fixture(scope="module")
def model():
    return mrtool.train(ROWS)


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
    path = saved(tmp_path, texts.get(form, as_csv(lines)))
    if form == "dataset":
        mrtool.init(path, path := tmp_path / "new.mrt", layout="table")
    found = mrtool.predict(model, path)["label"].to_pylist()
    assert found == expected[: 1 if form == "one row" else None]


def test_numbers_that_were_names_in_training_stay_names(tmp_path):
    rows = [[doors, label] for doors, label in [("2", "0.0"), ("4", "1.0"), ("more", "1.0")] * 4]
    trained = mrtool.train(table_file(tmp_path, rows))
    found = mrtool.predict(trained, saved(tmp_path, "c0\n2\n4.0\n"))
    assert found["label"].to_pylist() == ["0.0", "1.0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,plan\n30,max\n", "lacks the column spend"),
        ("age,plan,spend\n30,max,1\nold,max,2\n", "line 3: 'old' is not a number"),
    ],
)
def test_rows_that_do_not_fit_are_refused(tmp_path, model, text, message):
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.predict(model, saved(tmp_path, text))


def test_costs_choose_the_cheapest_label(tmp_path):
    trained = mrtool.train(ROWS, learner="boosted")
    costs = {"leaves": [0, 9, 9], "pauses": [1, 0, 2], "stays": [1, 1, 0]}
    path = saved(tmp_path, as_csv([["", *costs], *([k.upper(), *v] for k, v in costs.items())]))
    found = mrtool.predict(trained, NEW, costs=path).to_pylist()
    for one in found:
        chances = one["probabilities"]
        expected = [sum(chances[actual] * costs[actual][n] for actual in costs) for n in range(3)]
        assert one["label"] == list(costs)[expected.index(min(expected))]
    assert any(one["probabilities"][one["label"]] < 0.3 for one in found)
    with pytest.raises(mrtool.InputError, match="goes is not one of the classes"):
        mrtool.predict(trained, NEW, costs={"goes": {"stays": 2}})


def test_names_stay_text_in_every_format(tmp_path, cli):
    labels = ["=SUM(A1)", 'a,"b"\tc', "\x1b[2J", "-1", "@ [b]x"]
    rows = [{"id": f"+{n}x", "=x": f"v{n % 5}", "y": labels[n % 5]} for n in range(20)]
    path, expected = table_file(tmp_path, rows), [row["y"] for row in rows]
    cli("classify", "train", path, "-o", "m.json")
    outputs = {
        name: cli("classify", "predict", "m.json", path, "--format", name).stdout
        for name in ("table", "csv", "tsv", "jsonl", "json", "parquet")
    }
    listed = json.loads(outputs["json"])
    assert listed == list(map(json.loads, outputs["jsonl"].splitlines()))
    assert listed == pq.read_table(io.BytesIO(outputs.pop("parquet"))).to_pylist()
    assert [(one["id"], one["label"]) for one in listed] == [(x["id"], x["y"]) for x in rows]
    for name, mark in (("csv", ","), ("tsv", "\t")):
        lines = list(csv.DictReader(io.StringIO(outputs[name].decode()), delimiter=mark))
        cells = [line["label"] for line in lines]
        assert [json.loads(x)[0] if x[0] == "[" else x for x in cells] == expected
        assert not any(x[0] in "=+@" for line in lines for x in [*line, *line.values()])
    shown = [
        cli("classify", "show", "m.json", "--format", x).stdout for x in ("table", "csv", "json")
    ]
    shown.append(cli("evaluate", path, "--folds", "2", "--format", "table").stdout)
    assert not any(b"\x1b" in text for text in [*outputs.values(), *shown])
    assert b"IF =x = v0 THEN y = =SUM(A1)  (4 rows" in shown[0]


DAMAGE = {
    "cut short": lambda text: text[: len(text) // 2],
    "empty": lambda text: "",
    "a list": lambda text: "[]",
    "an unknown column": lambda text: text.replace('{"column":"age"', '{"column":"size"', 1),
    "an unknown label": lambda text: text.replace('"label":"stays"', '"label":"goes"', 1),
    "a word for a cut": lambda text: text.replace('"above":', '"above":"x","at_most":', 1),
    "a negative count": lambda text: text.replace('"counts":{"stays":', '"counts":{"stays":-', 1),
    "no rules": lambda text: text.replace('"rules"', '"roles"'),
    "a wrong rank": lambda text: text.replace("conf-supp-ratt", "luck"),
    "a later version": lambda text: text.replace('"version": 1', '"version": 99'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_refused(tmp_path, model, damage):
    path = saved(tmp_path, DAMAGE[damage](mrtool.show(model, format="json")), "model.json")
    with pytest.raises(mrtool.InputError, match=r"model\.json.*; .*(train|upgrade)"):
        mrtool.predict(path, NEW)


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_models_of_version_1_predict_as_they_did(learner):
    folder = ROOT / "fixtures" / "models-v1"
    found = mrtool.predict(folder / f"{learner}.json", folder / "rows.csv")["label"].to_pylist()
    assert found == json.loads((folder / "labels.json").read_text())[learner]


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
