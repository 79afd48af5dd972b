import random

import pytest

from mrtool.readers.kernels.cells import DONE, FAULT
from mrtool.readers.kernels.rows import (
    LONG_ROW,
    NOT_ALLOWED,
    REPEATED_HEADERS,
    SHORT_ROW,
    UNUSED,
    VALUE,
)
from tests.support.inputs import as_csv
from tests.support.text_kernels import parse_with_row_kernel

pytestmark = pytest.mark.oracle
MISSING_IDS = {"", "?", "na", "n/a", "nan", "null", "none", "#n/a", "\\n"}
CELLS = ["", "7", "7", "a|b", "a\\", "b,c", 'say "é"', "NULL", "n/A", "nano", "\\N", "x" * 70]


def plain_key(parts, blanks_missing_keys):
    if blanks_missing_keys and any(part.lower() in MISSING_IDS for part in parts):
        return ""
    if len(parts) == 1:
        return parts[0]
    return "|".join(part.replace("\\", "\\\\").replace("|", "\\|") for part in parts)


def plain_parse(rows, roles, merges_rows, blanks_missing_keys):
    result = []
    for row in filter(any, rows):
        cells = list(zip(roles, row, strict=True))
        key = plain_key([cell for role, cell in sorted(cells) if role >= 0], blanks_missing_keys)
        values = [cell for role, cell in cells if role == VALUE]
        if merges_rows and result and result[-1][0] == key:
            result[-1][1].extend(values)
        else:
            result.append((key, values))
    return result


@pytest.mark.parametrize("key_columns", [0, 1, 2])
@pytest.mark.parametrize("merges_rows", [False, True])
@pytest.mark.parametrize("blanks_missing_keys", [False, True])
def test_keys_and_values_match_a_plain_version(key_columns, merges_rows, blanks_missing_keys):
    generator = random.Random(key_columns)
    roles = [*range(key_columns), VALUE, VALUE, UNUSED]
    generator.shuffle(roles)
    header = [f"c{number}" for number in range(len(roles))]
    rows = [generator.choices(CELLS, k=len(roles)) for _ in range(200)] + [[""] * len(roles)]
    flags = {"merges_rows": merges_rows, "blanks_missing_keys": blanks_missing_keys}
    status, state, found = parse_with_row_kernel(
        as_csv([*rows[:50], header, *rows[50:]]),
        [*roles, NOT_ALLOWED],
        min_cells=len(roles),
        header=",".join(header),
        **flags,
    )
    assert (status, state[REPEATED_HEADERS]) == (DONE, 1)
    assert found == plain_parse(rows, roles, **flags)


@pytest.mark.parametrize(("row", "status"), [("8", SHORT_ROW), ("8,jam,ham", LONG_ROW)])
def test_a_row_of_another_width_is_a_fault_but_empty_extra_cells_are_not(row, status):
    text = f"7,tea,,\n{row}\n"
    found, state, rows = parse_with_row_kernel(text, [0, VALUE, NOT_ALLOWED], min_cells=2)
    assert (found, state[FAULT], rows) == (status, 8, [("7", ["tea"])])
