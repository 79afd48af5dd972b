import csv
import io
import random
import re

import arff
import numpy as np
import pytest

from mrtool.readers.formats.arff import (
    ArffAttribute,
    allocate_staging,
    declare_attributes,
    staged_value,
)
from mrtool.readers.kernels.arff import (
    BAD_COUNT,
    BAD_SPARSE,
    BAD_VALUE,
    DONE,
    FREE_TEXT,
    NOMINAL,
    NUMERIC,
    OUTPUT_FULL,
    WEIGHTED,
    WRITTEN,
    find_comment,
    rewrite_rows,
    stage_values,
)
from mrtool.readers.kernels.cells import POSITION, STATE_FIELDS

pytestmark = pytest.mark.oracle
NUMBER = ArffAttribute(b"n", NUMERIC, [])
PAIR = [ArffAttribute(b"kind", NOMINAL, [b"red jam", b"tea"]), NUMBER]


def rewrite(text, attributes):
    """Return the status, the CSV, and the offset at which the kernel stopped."""
    data = text.encode()
    declared, omitted_values = declare_attributes(attributes)
    staged = allocate_staging(omitted_values, len(data), len(attributes))
    # The output has space for only one long line, so that it fills up.
    out = np.zeros(2 * max(map(len, data.splitlines())) + declared.omitted_row_bytes, np.uint8)
    state = np.zeros(STATE_FIELDS, np.int64)
    written = b""
    status = OUTPUT_FULL
    while status == OUTPUT_FULL:
        status = rewrite_rows(np.frombuffer(data, np.uint8), declared, staged, out, state)
        written += out[: state[WRITTEN]].tobytes()
    return status, written.decode(), state[POSITION]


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
    attributes = [
        NUMBER,
        ArffAttribute(b"kind", NOMINAL, [value.encode() for value in values]),
        ArffAttribute(b"note", FREE_TEXT, []),
    ]
    status, written, _ = rewrite(text.partition("@DATA\n")[2], attributes)
    found = [
        [None if number == "?" else float(number), None if kind == "?" else kind, note]
        for number, kind, note in csv.reader(io.StringIO(written))
    ]
    assert (status, found) == (DONE, arff.loads(text)["data"])


def test_numbers_are_those_of_a_regular_expression():
    generator = random.Random(0)
    cells = ["".join(generator.choices("112.+-eE", k=generator.randint(1, 5))) for _ in range(400)]
    for cell in [*cells, "NaN", "Nab", "inf"]:
        is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|NaN", cell)
        assert rewrite(cell, [NUMBER])[0] == (DONE if is_number else BAD_VALUE), cell


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("tea, 2 % a comment", "tea,2"),
        ("{1 5}", '"red jam",5'),
        ("'red jam' 3", '"red jam",3'),
        ("tea\t?", "tea,?"),
        ("tea,1,{1.0}", "tea,1"),
        ("tea,1,,", "tea,1"),
        (",,", ""),
        ("% a comment", ""),
    ],
)
def test_each_line_gives_one_line(line, written):
    assert rewrite(f"{line}\r\ntea,0\r", PAIR)[:2] == (DONE, f"{written}\ntea,0\n")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("ham,1", BAD_VALUE),
        ("tea", BAD_COUNT),
        ("tea,1,2", BAD_COUNT),
        ("{2 1}", BAD_SPARSE),
        ("{0 tea", BAD_SPARSE),
        ("tea,1,{2}", WEIGHTED),
    ],
)
def test_a_fault_stops_at_its_line(line, status):
    assert rewrite(f"tea,0\n{line}\n", PAIR) == (status, "tea,0\n", 6)


@pytest.mark.parametrize("seed", range(5))
def test_a_list_of_values_and_its_comment(seed):
    generator = random.Random(seed)
    values = [random_word(generator) for _ in range(20)]
    text = ", ".join(map(arff.encode_string, values)).encode()
    assert find_comment(np.frombuffer(text + b"% it's a comment", np.uint8)) == len(text)
    staged = allocate_staging(b"", len(text), slots=len(text))
    count = stage_values(np.frombuffer(text, np.uint8), staged)
    assert [staged_value(staged, slot).decode() for slot in range(count)] == values
