import csv
import io
import itertools
import json
import math
from collections import Counter

import pyarrow.parquet as pq
import pytest

import mrtool
from mrtool.classifier.model_file import model_to_dict
from tests.support.classifier_oracle import meets
from tests.support.classifier_tables import mixed_rows, table_file

ROWS = mixed_rows(0, 400)
NEW = mixed_rows(1, 150)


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
    numbers = [n for n, rule in enumerate(rules, 1) if all(meets(x, row) for x in rule["if"])]
    matched = [rules[number - 1] for number in numbers]
    scores = matched[0].get("probabilities", matched[0]["counts"])
    if described["learner"] == "boosted":
        totals = {c: sum(x["weights"].get(c, 0) for x in matched) for c in described["classes"]}
        scores = {label: math.exp(total) for label, total in totals.items()}
    elif described["settings"].get("predict") == "group" and matched[1:]:
        scores = Counter(rule["label"] for rule in matched[:-1])
    return {c: scores.get(c, 0) / sum(scores.values()) for c in described["classes"]}, numbers


@pytest.mark.oracle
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
    assert model_to_dict(mrtool.load_model(path)) == described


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


@pytest.mark.parametrize("is_prepared", [False, True])
def test_rows_that_are_selected_keep_their_numbers_and_ids(tmp_path, is_prepared):
    rows = [{"id": f"c{n}", "n": n} | row for n, row in enumerate(mixed_rows(0, 900), 1)]
    path = table_file(tmp_path, rows)
    model = mrtool.train(path, exclude_column="n")
    everything = mrtool.predict(model, path).to_pylist()
    if is_prepared:
        mrtool.init(path, path := tmp_path / "rows.mrt", layout="table", split_size="4K")
    found = mrtool.predict(model, path, rows="age > 60 and (n < 50 or n > 600)", split_size="4K")
    is_kept = (row["age"] > 60 and not 50 <= row["n"] <= 600 for row in rows)
    assert found.to_pylist() == list(itertools.compress(everything, is_kept))
