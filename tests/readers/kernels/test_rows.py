import random

import pytest

from mrtool.readers.kernels.cells import DONE, FAULT
from mrtool.readers.kernels.rows import (
    LONG_ROW,
    NOT_ALLOWED,
    REPEATED_HEADERS,
    SHORT_ROW,
    UNUSED,
    USED,
)
from tests.support.inputs import as_csv
from tests.support.text_kernels import parse_with_row_kernel

pytestmark = pytest.mark.oracle
CELLS = ["", "7", "7", "a|b", "a\\", "b,c", 'say "é"', "NULL", "n/A", "nano", "\\N", "x" * 70]


@pytest.mark.parametrize("seed", range(5))
def test_the_used_cells_of_all_rows_but_headers_and_blank_ones(seed):
    generator = random.Random(seed)
    roles = generator.sample([USED, USED, USED, UNUSED, UNUSED], 5)
    headers = [[f"{stem}{number}" for number in range(len(roles))] for stem in ("c", "unit")]
    rows = [generator.choices(CELLS, k=len(roles)) for _ in range(200)] + [[""] * len(roles)]
    status, state, found = parse_with_row_kernel(
        as_csv([*rows[:50], *headers, *rows[50:]]),
        [*roles, NOT_ALLOWED],
        min_columns=len(roles),
        headers=map(",".join, headers),
    )
    assert (status, state[REPEATED_HEADERS]) == (DONE, 1)
    used = [at for at, role in enumerate(roles) if role == USED]
    assert found == [[row[at] for at in used] for row in rows if any(row)]


def test_ragged_rows_are_filled_up():
    status, _, rows = parse_with_row_kernel("7\n8,tea,jam\n", [USED], min_cells=2)
    assert (status, rows) == (DONE, [["7", ""], ["8", "tea", "jam"]])


@pytest.mark.parametrize(("row", "status"), [("8", SHORT_ROW), ("8,jam,ham", LONG_ROW)])
def test_a_row_of_another_width_is_a_fault_but_empty_extra_cells_are_not(row, status):
    text = f"7,tea,,\n{row}\n"
    found, state, rows = parse_with_row_kernel(text, [USED, USED, NOT_ALLOWED], min_columns=2)
    assert (found, state[FAULT], rows) == (status, 8, [["7", "tea"]])
