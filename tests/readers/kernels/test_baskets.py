import csv
import io
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from mrtool.dataset.items import NameTable
from mrtool.jit import BLOCK
from mrtool.readers.kernels.baskets import ParsedBaskets, parse_baskets
from mrtool.readers.kernels.cells import DONE, LONG_NAME, OPEN_QUOTE, ROWS, STATE_FIELDS, TABLE_FULL
from tests.support.inputs import as_csv
from tests.support.text_kernels import padded_bytes

pytestmark = pytest.mark.oracle
MAX_NAME_BYTES = 200


def parse(text, delimiter):
    """Return the status, the baskets, and the count of each name in order of first appearance."""
    size = len(text.encode())
    table = NameTable(capacity=2)  # so that it fills up in the middle of baskets
    offsets, items = np.zeros((2, size + 2), np.int32)
    stamps_and_counts = np.zeros(2 * size, np.int64)
    out = ParsedBaskets(offsets, items, stamps_and_counts, np.zeros(STATE_FIELDS, np.int64))
    buffer = np.zeros(MAX_NAME_BYTES + BLOCK, np.uint8)
    data = padded_bytes(text)
    while (
        status := parse_baskets(data, size, ord(delimiter), table.table, buffer, out)
    ) == TABLE_FULL:
        table.grow()
    names = [name.decode() for name in table.names()]
    bounds = pairwise(offsets[: out.state[ROWS] + 1])
    baskets = [[names[item] for item in items[start:end]] for start, end in bounds]
    return status, baskets, list(zip(names, stamps_and_counts[1::2].tolist(), strict=False))


def plain_parse(rows):
    baskets = [list(dict.fromkeys(filter(None, row))) for row in rows if any(row)]
    return DONE, baskets, list(Counter(item for basket in baskets for item in basket).items())


@pytest.mark.parametrize("seed", range(10))
def test_baskets_are_the_distinct_cells_that_the_csv_module_finds(seed):
    generator = random.Random(seed)
    sizes = generator.choices([0, 3, 40], k=20)
    names = ["", *("x" + "".join(generator.choices('aé ,"\n', k=size)) + "y" for size in sizes)]
    text = as_csv(generator.choices(names, k=generator.randint(0, 8)) for _ in range(60))
    assert parse(text, ",") == plain_parse(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("seed", range(10))
def test_spaces_and_tabs_separate_as_in_str_split(seed):
    text = "".join(random.Random(seed).choices("123  \t\n\r", k=500)) + "\n"
    assert parse(text, " ") == plain_parse(line.split() for line in text.splitlines())


@pytest.mark.parametrize(
    ("cell", "status"), [('"ham', OPEN_QUOTE), ("x" * (MAX_NAME_BYTES + 1), LONG_NAME)]
)
def test_an_unfinished_basket_is_not_counted(cell, status):
    assert parse(f"tea\ntea,jam,{cell}\n", ",") == (status, [["tea"]], [("tea", 1), ("jam", 0)])
