"""Published answers for real files, from the build of the kernels that users run."""

import csv
import json

import pytest

FILES = ["baskets/groceries.csv"] + [
    f"fimi/{name}.dat.gz"
    for name in ["chess", "mushroom", "retail", "T10I4D100K", "connect", "BMS-WebView-1"]
]
BASKET_CASES = [
    "support-on-the-line",
    "confidence-on-the-line",
    "no-rule-from-the-triple",
    "item-in-every-basket",
    "order-in-a-basket",
    "all-triples-of-six",
    "repeated-item",
    "items-are-text",
    "padding-and-blank-rows",
    "quoted-names",
]


@pytest.mark.parametrize("name", FILES)
def test_real_files(cli, shared, name):
    with open(shared / "data" / "expected.tsv") as file:
        (row,) = (row for row in csv.DictReader(file, delimiter="\t") if row["file"] == name)

    def mine(*more):
        ask = ["--support", row["support"], "--confidence", row["confidence"], "--format", "jsonl"]
        done = cli("mine", shared / "data" / name, *ask, *more, env={"NUMBA_BOUNDSCHECK": "0"})
        assert f"{int(row['baskets']):,} baskets" in done.stderr
        return done.stdout.splitlines()

    counts = [json.loads(line)["count"] for line in mine("--target", "itemsets")]
    assert (len(counts), sum(counts)) == (int(row["itemsets"]), int(row["sum_of_counts"]))
    assert len(mine()) == int(row["rules"])
    assert len(mine("--max-consequent", 1)) == int(row["rules_one_consequent"])


@pytest.mark.parametrize("name", BASKET_CASES)
def test_cases_that_other_miners_get_wrong(cli, shared, tmp_path, name):
    cases = map(json.loads, (shared / "cases" / "mining.jsonl").read_text("utf-8").splitlines())
    (case,) = (case for case in cases if case["name"] == name)
    (tmp_path / case["file"]).write_bytes(case["text"].encode(case["encoding"]))
    lines = cli("mine", case["file"], *case["args"], "--format", "jsonl").stdout.splitlines()
    results = [
        [*(sorted(value) for value in row.values() if isinstance(value, list)), row["count"]]
        for row in map(json.loads, lines)
    ]
    assert sorted(results) == case["expect"]


@pytest.mark.parametrize(
    "name",
    [
        "Groceries_dataset.csv",
        "groceries-padded.csv",
        "groceries-onehot-01.csv",
        "supermarket.arff",
    ],
)
def test_other_layouts_are_not_misread_as_baskets(cli, shared, name):
    done = cli("mine", shared / "data" / "baskets" / name, "--support", "1%", status=2)
    assert "--layout baskets" in done.stderr
