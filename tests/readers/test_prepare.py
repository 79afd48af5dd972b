import random
from bisect import bisect_left
from itertools import pairwise

import pytest

import mrtool
from tests.support.inputs import as_csv, read, save_file
from tests.support.tables import CUSTOMERS


def interval_names(values, bins):
    """Return the name of each value's interval, by sorting them all."""
    ordered, distinct = sorted(values), sorted(set(values))
    if len(distinct) <= bins:
        return {value: f"{value:g}" for value in distinct}
    cuts = (ordered[(len(ordered) - 1) * k // bins] for k in range(1, bins))
    ends = [*sorted({min(cut, distinct[-2]) for cut in cuts}), distinct[-1]]
    names = [f"({low:g},{high:g}]" for low, high in pairwise(ends)]
    first = f"{ends[0]:g}" if ends[0] == distinct[0] else f"[{distinct[0]:g},{ends[0]:g}]"
    return {value: [first, *names][bisect_left(ends, value)] for value in distinct}


@pytest.mark.oracle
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
    path = save_file(tmp_path, as_csv([["kind", *columns], *rows]))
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


def test_parts_of_a_table_are_cut_together(tmp_path):
    header, *rows = (line.split(",") for line in CUSTOMERS.read_text().splitlines())
    first = save_file(tmp_path, as_csv([header, *rows[:20]]), "a.csv")
    second = save_file(tmp_path, as_csv(row[::-1] for row in [header, *rows[20:]]), "b.csv")
    assert read([first, second]) == read(CUSTOMERS)
    mrtool.init(first, tmp_path / "first")
    second = save_file(tmp_path, as_csv([header, *rows[20:]]), "b.csv")
    assert read([tmp_path / "first", second]) == read(CUSTOMERS)
