"""Mining results in each format."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mrtool
from tests.conftest import GROCERIES

AWKWARD = [
    "=1+1",
    'a "b"',
    "c,d",
    "[e]",
    "f\tg\nh",
    "\x1b[31m\x9b\u202e",
    "茶",
    "==>",
    "i\\",
    "j" * 99,
]
BASKETS = [AWKWARD[n : n + 3] for n in range(len(AWKWARD))] + [AWKWARD[:1]]


def read_cells(data, delimiter):
    rows = csv.DictReader(io.StringIO(data.decode()), delimiter=delimiter)
    return [{name: json.loads(cell) for name, cell in row.items()} for row in rows]


READERS = {
    "csv": lambda data: read_cells(data, ","),
    "tsv": lambda data: read_cells(data, "\t"),
    "json": json.loads,
    "jsonl": lambda data: [json.loads(line) for line in data.splitlines()],
    "parquet": lambda data: pq.read_table(pa.BufferReader(data)).to_pylist(),
    "csv.gz": lambda data: read_cells(gzip.decompress(data), ","),
    "json.bz2": lambda data: json.loads(bz2.decompress(data)),
    "json.xz": lambda data: json.loads(lzma.decompress(data)),
    "json.zst": lambda data: json.loads(pa.input_stream(pa.py_buffer(data), "zstd").read()),
}


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("target", ["rules", "itemsets"])
@pytest.mark.parametrize("min_count", [1, 99], ids=["some", "none"])
def test_every_name_and_number_survives(tmp_path, suffix, target, min_count):
    options = {"min_count": min_count, "confidence": 0, "target": target}
    result = mrtool.mine(BASKETS, **options)
    mrtool.mine(BASKETS, **options, output=tmp_path / f"streamed.{suffix.upper()}")
    result.write(tmp_path / f"kept.{suffix}")
    assert bool(len(result)) == (min_count == 1)
    for path in tmp_path.iterdir():
        assert READERS[suffix](path.read_bytes()) == list(result)


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_output_of_many_batches(tmp_path, suffix):
    options = {"min_count": 3, "confidence": "90%", "memory": "16M"}
    mrtool.mine(GROCERIES, **options, output=tmp_path / f"out.{suffix}")
    rows = READERS[suffix]((tmp_path / f"out.{suffix}").read_bytes())
    assert len(rows) > 10_000
    assert rows == list(mrtool.mine(GROCERIES, **options))


def test_parquet_has_plain_lists_of_strings(tmp_path):
    mrtool.mine(BASKETS, min_count=1, output=tmp_path / "out.parquet")
    assert pq.read_schema(tmp_path / "out.parquet").field(0).type.value_type == pa.string()


@pytest.mark.parametrize("format", ["table", "csv", "tsv", "json", "jsonl", "fimi"])
def test_no_text_format_holds_a_control_code(tmp_path, format):
    mrtool.mine(BASKETS, min_count=1, output=tmp_path / "out", format=format)
    text = (tmp_path / "out").read_text("utf-8")
    assert r"\u001b[31m\u009b\u202e" in text
    assert not re.search("[\x1b\x9b\u202e]", text)


def test_the_documented_lines(cli):
    def lines(*more):
        baskets = b'21 8 3\n3 8 21\n8 3\n"a b" (c)\n'
        return cli("mine", "-", "--min-count", 1, *more, stdin=baskets).stdout.decode().splitlines()

    assert {"3 8 21 (2)", '"(c)" "a b" (1)'} < set(
        lines("--target", "itemsets", "--format", "fimi")
    )
    assert "3 21 ==> 8 (2, 1.0)" in lines("--format", "fimi")
    assert lines()[0] == "antecedent\tconsequent\tcount\tsupport\tconfidence\tlift"
    assert '{"items":["3","8"],"count":3,"support":0.75}' in lines(
        "--target", "itemsets", "--format", "jsonl"
    )
    assert lines("--format", "table")[:2] == [
        "count  support  confidence  lift  if => then",
        "    1    25.0%      100.0%  4.00  (c) => a b",
    ]


def test_infinite_and_undefined_measures_stay_apart(cli, tmp_path):
    baskets = b"all x y\nall x y\nall y\nall\n"
    options = ["mine", "-", "--min-count", 2, "--max-length", 2, "--antecedent", "x"]
    options += ["--measures", "conviction", "--sort", "conviction", "--format"]

    def endings(name):
        return cli(*options, name, stdin=baskets).stdout.decode().splitlines()[-2:]

    assert [json.loads(line)["conviction"] for line in endings("jsonl")] == ["inf", None]
    assert [line.rpartition(",")[2] for line in endings("csv")] == ["inf", ""]
    assert endings("fimi") == ["x ==> y (2, 1.0, inf)", "x ==> all (2, 1.0, )"]
    assert [line.split()[4] for line in endings("table")] == ["inf", "-"]
    cli(*options, "parquet", "-o", "out", stdin=baskets)
    assert pq.read_table(tmp_path / "out")["conviction"].to_pylist() == [float("inf"), None]


def test_a_holdout_count_is_a_whole_number(cli):
    done = cli("mine", "-", "--min-count=2", "--holdout=50%", "--format=jsonl", stdin=b"a b\n" * 24)
    assert b',"holdout_count":12,"holdout_support":1.0,' in done.stdout
