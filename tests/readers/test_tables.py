import random
from bisect import bisect_left
from itertools import pairwise

import numpy as np
import pytest

import mrtool
from mrtool.api.run import start_run
from mrtool.options.reading import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.readers.prepare import prepare_table
from tests.conftest import ROOT
from tests.support.inputs import as_csv, batches_of, read, saved

CUSTOMERS = ROOT / "fixtures" / "customers.csv"


def read_table(data, **options):
    """Each column's cells, by its name. A missing cell is None."""
    reading = ReadOptions.from_keywords(options)
    run_options = RunOptions.from_keywords({"workers": 1} | options)
    with start_run(run_options) as runner:
        table = prepare_table(data, reading, runner)
        attributes = table.attributes
        cells = {column.name: [] for column in attributes.columns}
        for numbers, codes in map(attributes.cells, batches_of(table.parts, runner)):
            for column, own in zip(attributes.numeric, numbers.T.tolist(), strict=True):
                cells[column.name] += [None if np.isnan(number) else number for number in own]
            for column, own in zip(attributes.nominal, codes.T.tolist(), strict=True):
                cells[column.name] += [(*column.values, None)[code] for code in own]
    for column in attributes.columns:
        assert column.filled == table.rows - cells[column.name].count(None)
    return cells


def interval_names(values, bins):
    """The name of each value's interval, by sorting them all."""
    ordered, distinct = sorted(values), sorted(set(values))
    if len(distinct) <= bins:
        return {value: f"{value:g}" for value in distinct}
    cuts = (ordered[(len(ordered) - 1) * k // bins] for k in range(1, bins))
    ends = [*sorted({min(cut, distinct[-2]) for cut in cuts}), distinct[-1]]
    names = [f"({low:g},{high:g}]" for low, high in pairwise(ends)]
    first = f"{ends[0]:g}" if ends[0] == distinct[0] else f"[{distinct[0]:g},{ends[0]:g}]"
    return {value: [first, *names][bisect_left(ends, value)] for value in distinct}


@pytest.mark.parametrize("seed", range(10))
def test_numbers_are_cut_at_exact_quantiles(tmp_path, seed):
    generator = random.Random(seed)
    bins, size = generator.choice([2, 4, 7]), generator.choice([5, 60, 5000])
    makers = {
        "spread": lambda: generator.randint(-40_000, 40_000) / 4,
        "few": lambda: generator.randint(0, 3),
        "mostly_low": lambda: generator.randint(0, 50) * (generator.random() < 0.2),
        "mostly_high": lambda: -generator.randint(0, 50) * (generator.random() < 0.1),
    }
    columns = {
        name: [make() if generator.random() < 0.9 else None for _ in range(size)]
        for name, make in makers.items()
    }
    rows = [["k", *row] for row in zip(*columns.values(), strict=True)]
    path = saved(tmp_path, as_csv([["kind", *columns], *rows]))
    names = {
        name: interval_names([value for value in values if value is not None], bins)
        for name, values in columns.items()
    }
    expected = [
        ["kind=k"]
        + [f"{n}={names[n][x]}" for n, x in zip(columns, row[1:], strict=True) if x is not None]
        for row in rows
    ]
    options = {"memory": "1M", "split_size": "9K", "reducers": 3} if seed % 2 else {}
    assert read(path, bins=bins, **options) == expected


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1.5", "-2e3", "?", "", "NA", "+.5"], ",", [1.5, -2000, None, None, None, 0.5]),
        (["1,5", "1.234,25", "7"], ";", [1.5, 1234.25, 7]),
        (["1,234", "999"], ";", [1.234, 999]),
        (["1,234", "999"], ",", [1234, 999]),
        (["$1,200.50", "(3.5)", "\u22124", "5-", "12%"], ",", [1200.5, -3.5, -4, -5, 12]),
        (["1\xa0234,5", "2,5 €"], "\t", [1234.5, 2.5]),
        (["007", "7"], ",", ["007", "7"]),
        (["12345678901234567", "2"], ",", ["12345678901234567", "2"]),
        (["2", "4", "5more"], ",", ["2", "4", "5more"]),
        (["NA", "EU", "?"], ",", ["NA", "EU", None]),
        (["True", "TRUE", "false"], ",", ["TRUE", "TRUE", "false"]),
        (["0", "1"], ",", [0, 1]),
    ],
)
def test_what_a_column_holds(tmp_path, cells, delimiter, expected):
    rows = [["kind", "x"], *(["k", cell] for cell in cells)]
    path = saved(tmp_path, as_csv(rows, delimiter=delimiter))
    assert read_table(path) == {"kind": ["k"] * len(cells), "x": expected}


def test_a_column_is_typed_by_all_of_its_rows(tmp_path):
    cells = [str(n % 3) for n in range(30_000)] + ["many"]
    path = saved(tmp_path, as_csv([["kind", "x"], *(["k", cell] for cell in cells)]))
    assert read_table(path, split_size="20K")["x"] == cells


def test_an_id_is_no_item_but_can_be_had():
    id, items = read(CUSTOMERS, keep_ids=True, exclude_column=["Age", "bill"], text_column=5)[0]
    first = CUSTOMERS.read_text().splitlines()[1].split(",")
    assert id == first[0]
    assert items == [
        f"region={first[2]}",
        f"contract={first[3]}",
        f"months={first[4]}",
        f"left={first[6]}",
    ]


def test_a_dataset_keeps_the_table_uncut(tmp_path):
    dataset = tmp_path / "customers"
    mrtool.init(CUSTOMERS, dataset, bins=3, split_size="2K")
    assert read_table(dataset) == read_table(CUSTOMERS)
    assert read(dataset, keep_ids=True) == read(CUSTOMERS, keep_ids=True, bins=3)
    for options in ({"bins": 8}, {"bins": 3, "exclude_column": ["AGE", "region"]}):
        assert read(dataset, **options) == read(CUSTOMERS, **options)
    with pytest.raises(mrtool.UsageError, match="give --text-column to mrtool init"):
        read(dataset, text_column="age")


def test_parts_of_a_table_are_cut_together(tmp_path):
    header, *rows = (line.split(",") for line in CUSTOMERS.read_text().splitlines())
    first = saved(tmp_path, as_csv([header, *rows[:20]]), "a.csv")
    second = saved(tmp_path, as_csv(row[::-1] for row in [header, *rows[20:]]), "b.csv")
    assert read([first, second]) == read(CUSTOMERS)
    mrtool.init(first, tmp_path / "first")
    second = saved(tmp_path, as_csv([header, *rows[20:]]), "b.csv")
    assert read([tmp_path / "first", second]) == read(CUSTOMERS)


@pytest.mark.parametrize("stem", ["Q", "v"])
def test_a_short_survey_keeps_its_questions(tmp_path, stem):
    generator, answers = random.Random(0), ["never", "rarely", "sometimes", "often", "always"]
    rows = [[n, *generator.choices(answers, k=3)] for n in range(1, 200)]
    path = saved(tmp_path, as_csv([["respondent", *(f"{stem}{n}" for n in "123")], *rows]))
    assert read(path)[0] == [f"{stem}{n}={answer}" for n, answer in enumerate(rows[0][1:], 1)]
