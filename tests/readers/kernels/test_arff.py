import random

import arff
import numpy as np
import pytest

from mrtool.dataset.items import Names, NameTable
from mrtool.readers.kernels.arff import (
    BAD_COUNT,
    BAD_SPARSE,
    OUTPUT_FULL,
    WEIGHTED,
    Lexer,
    parse_arff,
)
from mrtool.readers.kernels.cells import DONE, FAULT, NUL_BYTE, ROWS, STATE_FIELDS, TABLE_FULL
from tests.support.text_kernels import padded_bytes

pytestmark = pytest.mark.oracle
PAIR = ["red jam", "0"]


def parse(text, omitted):
    """Return the status, the rows, and the offset of the last line that the kernel looked at."""
    data, size = padded_bytes(text), len(text.encode())
    table = NameTable(capacity=2)  # both this and the output fill up
    omitted_ids = table.add(Names.from_iterable(map(str.encode, ["", *omitted])))[1:]
    starts, cells = np.zeros(3, np.int32), np.zeros((3, len(omitted)), np.int32)
    state = np.zeros(STATE_FIELDS, np.int64)
    rows = []
    while True:
        lexer = Lexer(data, table.table, data.copy(), state)
        status = parse_arff(lexer, size, omitted_ids, starts, cells.ravel())
        rows += [[table.names()[cell] for cell in row] for row in cells[: state[ROWS]]]
        state[ROWS] = 0
        if status == TABLE_FULL:
            table.grow()
        elif status != OUTPUT_FULL:
            return status, rows, state[FAULT]


def random_word(generator):
    return "x" + "".join(generator.choices("ab é,%'\"\\\t\n", k=generator.randint(0, 5))) + "y"


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_rows_are_those_of_liac_arff(seed, is_sparse):
    generator = random.Random(seed)
    values = list(dict.fromkeys(["first", *(random_word(generator) for _ in range(5))]))
    rows = [
        [
            generator.choice([0, 1.5, -2e-7, None]),
            generator.choice([*values, None]),
            random_word(generator),
        ]
        for _ in range(30)
    ]
    if is_sparse:
        rows = [
            {at: cell for at, cell in enumerate(row) if at == 2 or generator.random() < 0.6}
            for row in rows
        ]
    declared = [("n", "REAL"), ("kind", values), ("note", "STRING")]
    text = arff.dumps({"relation": "r", "attributes": declared, "data": rows})
    status, rows, _ = parse(text.partition("@DATA\n")[2] + "\n", ["0", "first", ""])
    found = [[float(number) if number else None, kind or None, note] for number, kind, note in rows]
    assert (status, found) == (DONE, arff.loads(text)["data"])


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("tea, 2 % a comment", [["tea", "2"]]),
        ("{1 5}", [["red jam", "5"]]),
        ("{ 0 tea 1 5 }, {1}", [["tea", "5"]]),
        ("'red jam' 3", [["red jam", "3"]]),
        ("red jam , 3", [["red jam", "3"]]),
        ("tea\t?", [["tea", ""]]),
        ("'?',", [["?", ""]]),
        ("tea,1,{1.0}", [["tea", "1"]]),
        ("tea,1,,", [["tea", "1"]]),
        (",,", []),
        ("% a comment", []),
    ],
)
def test_the_spellings_of_a_row(line, rows):
    assert parse(f"{line}\r\ntea,0\r", PAIR)[:2] == (DONE, [*rows, ["tea", "0"]])


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("tea", BAD_COUNT),
        ("tea,1,2", BAD_COUNT),
        ("{2 1}", BAD_SPARSE),
        ("{0 tea", BAD_SPARSE),
        ("{tea}", BAD_SPARSE),
        ("tea,1,{2}", WEIGHTED),
        ("{0 tea},{1.5}", WEIGHTED),
        ("tea,\0", NUL_BYTE),
    ],
)
def test_a_fault_stops_at_its_line(line, status):
    assert parse(f"tea,0\n{line}\n", PAIR) == (status, [["tea", "0"]], 6)


def test_any_line_is_parsed_or_refused():
    generator = random.Random(0)
    for _ in range(2000):
        line = "".join(generator.choices("01a ,,{}'\"\\%?\t\v", k=generator.randint(1, 8)))
        assert parse(f"{line}\n", PAIR)[0] in (DONE, BAD_COUNT, BAD_SPARSE, WEIGHTED), line
