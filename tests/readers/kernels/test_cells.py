"""`read_cell` is a helper, so it is reached through the row kernel, with every cell a value."""

import csv
import io
import random

import pytest

from mrtool.readers.kernels.cells import BROKEN_QUOTE, DONE, FAULT, NUL_BYTE, OPEN_QUOTE, POSITION
from mrtool.readers.kernels.rows import USED
from tests.support.inputs import as_csv
from tests.support.text_kernels import parse_with_row_kernel

pytestmark = pytest.mark.oracle


def parse_cells(text, delimiter=","):
    status, _, rows = parse_with_row_kernel(text, [USED], delimiter)
    assert status == DONE
    return rows


@pytest.mark.parametrize("seed", range(20))
def test_cells_are_those_of_the_csv_module_trimmed(seed):
    generator = random.Random(seed)
    delimiter = generator.choice(",;|\t")

    def cell():
        return "".join(generator.choices('abé ,;|\t"\n\x01', k=generator.choice([0, 1, 4, 70])))

    text = as_csv(
        [[cell() for _ in range(generator.randint(1, 5))] for _ in range(30)],
        delimiter=delimiter,
        quoting=generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=generator.choice(["\n", "\r\n"]),
    )
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    trimmed = [[cell.strip(" \t\n") for cell in row] for row in rows]
    assert parse_cells(text, delimiter) == [row for row in trimmed if any(row)]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('12" pan,"Best" tea\n', ['12" pan', '"Best" tea']),
        ('"a\r\nb\rc" ,d\n', ["a\nb\nc", "d"]),
    ],
)
def test_quotes_within_names_and_line_ends_within_quotes(text, cells):
    assert parse_cells(text) == [cells]


@pytest.mark.parametrize(
    ("cell", "status"),
    [('"b', OPEN_QUOTE), ('"b,c"d', BROKEN_QUOTE), ("b\0", NUL_BYTE), ('"\0"', NUL_BYTE)],
)
def test_a_fault_is_found_at_its_cell_and_the_row_is_undone(cell, status):
    found, state, rows = parse_with_row_kernel(f"tea\na,{cell}\n", [USED])
    assert (found, state[POSITION], state[FAULT], rows) == (status, 4, 6, [["tea"]])
