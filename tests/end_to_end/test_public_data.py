"""Published answers for real files, from the build of the kernels that users run."""

import csv
import json
import re

import arff
import pytest

import mrtool
from tests.support.inputs import read
from tests.support.tables import read_table

FILES = [
    "baskets/groceries.csv",
    "baskets/groceries-onehot-01.csv",
    "baskets/groceries-padded.csv",
    "baskets/Groceries_dataset.csv",
    "baskets/OnlineRetail-50k-latin1.csv",
    "baskets/OnlineRetail-full.csv.gz",
    "baskets/supermarket.arff",
    "baskets/fruithut_spmf.txt",
] + [
    f"fimi/{name}.dat.gz"
    for name in ["chess", "mushroom", "retail", "T10I4D100K", "connect", "BMS-WebView-1"]
]
CASES = [
    "support-on-the-line",
    "confidence-on-the-line",
    "no-rule-from-the-triple",
    "item-in-every-basket",
    "order-in-a-basket",
    "all-triples-of-six",
    "repeated-item",
    "items-are-text",
    "padding-and-blank-rows",
    "same-value-two-columns",
    "quoted-names",
    "long-form-unsorted",
    "title-and-semicolons",
    "closed-needs-counts",
    "maximal-counts",
    "nothing-frequent",
]
# The thesis's Table 4-8 counts frequent itemsets at 20%. It prints 0 for balance.
TABLE_4_8 = {
    "austrad": 2081,
    "balance": 22,
    "breast": 282,
    "cleved": 760,
    "contact": 38,
    "diabetes": 83,
    "german": 1172,
    "glass": 192,
    "heart": 94,
    "iris": 55,
    "labord": 69,
    "led7": 145,
    "lymph": 251,
    "mushroom": 152,
    "pimad": 83,
    "primary-tumor": 1262,
    "tic-tac": 42,
    "vote": 1083,
    "wined": 5747,
    "zoo": 856,
}


@pytest.mark.parametrize("name", FILES)
def test_real_files(cli, shared, name):
    with open(shared / "data" / "expected.tsv") as file:
        (row,) = (row for row in csv.DictReader(file, delimiter="\t") if row["file"] == name)

    def mine(*more):
        ask = ["--support", row["support"], "--confidence", row["confidence"], "--format", "jsonl"]
        ask += [*row["options"].split(), "--returns", "keep"]  # the answers count every line
        done = cli("mine", shared / "data" / name, *ask, *more, env={"NUMBA_BOUNDSCHECK": "0"})
        assert f"{int(row['baskets']):,} baskets" in done.stderr
        return done.stdout.splitlines()

    counts = [json.loads(line)["count"] for line in mine("--target", "itemsets")]
    assert (len(counts), sum(counts)) == (int(row["itemsets"]), int(row["sum_of_counts"]))
    for target in ("closed", "maximal"):
        assert len(mine("--target", target)) == int(row[target])
    assert len(mine()) == int(row["rules"])
    assert len(mine("--max-consequent", 1)) == int(row["rules_one_consequent"])


@pytest.mark.parametrize("name", CASES)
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


@pytest.mark.parametrize("name", TABLE_4_8)
def test_the_thesis_s_counts_of_itemsets(shared, name):
    path = shared / "data" / "thesis" / f"{name}.arff"
    min_count = round(len(read(path)) / 5)
    assert len(mrtool.mine(path, min_count=min_count, target="itemsets")) == TABLE_4_8[name]


def test_real_arff_is_read_as_liac_arff_reads_it(shared):
    for path in sorted((shared / "data" / "uci").glob("*.arff")):
        # liac-arff refuses Weka's ranges, as in "integer [1,10]".
        theirs = arff.loads(re.sub(r"(?im)^(@attribute.*) \[.*\]\s*$", r"\1", path.read_text()))
        columns = zip(theirs["attributes"], zip(*theirs["data"], strict=True), strict=True)
        expected = {name: list(cells) for (name, _), cells in columns}
        assert read_table(path) == expected, path.name


def test_a_real_table_needs_no_option(shared):
    first = read(shared / "data" / "uci" / "adult.csv")[0]
    assert first[:3] == ["age=(48,90]", "fnlwgt=[12285,117827]", "education=HS-grad"]


def test_a_real_file_of_customers_and_dates_stops_with_advice(cli, shared):
    done = cli("mine", shared / "data/baskets/Groceries_dataset.csv", "--support", "1%", status=2)
    assert "--basket-column Member_number --basket-column Date\n" in done.stderr


@pytest.mark.parametrize(
    ("name", "reading"),
    [
        (
            "OnlineRetail-full.csv.gz",
            "id InvoiceNo, items in StockCode, named by Description): 20,728 baskets, 3,941 items",
        ),
        ("groceries-padded.csv", "items in Item 1 to Item 32): 9,835 baskets, 169 items"),
    ],
)
def test_real_exports_need_no_option(cli, shared, name, reading):
    assert reading in cli("mine", shared / "data" / "baskets" / name, "--support", "3%").stderr


def test_the_cuts_of_iris(shared):
    features = mrtool.train(
        shared / "data/uci/iris.arff", support=0.02, confidence=0.4
    ).schema.features
    assert [one.cuts for one in features] == [(5.55, 6.15), (2.95, 3.35), (2.45, 4.75), (0.8, 1.75)]
