import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from mrtool.readers.formats.python_values import column_of, columns_of
from mrtool.readers.formats.staged import UNTYPED

DAY = datetime.date(2024, 5, 1)
MOMENT = datetime.datetime(2024, 5, 1, 8, 30, 0, 500000)
NAN = float("nan")


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["10115", NAN, "café", pd.NA], "large_string", ["10115", None, "café", None]),
        ([None, 2**63 - 1, np.int8(3)], "int64", [None, 2**63 - 1, 3]),
        ([1, np.float32(0.1), Decimal("2.50")], "double", [1, 0.1, 2.5]),
        ([True, None, np.False_], "bool", [True, None, False]),
        ([DAY, pd.NaT], "date32[day]", [DAY, None]),
        ([pd.Timestamp(MOMENT), np.datetime64(MOMENT, "ns")], "timestamp[us]", [MOMENT] * 2),
        ([MOMENT.time()], "time64[us]", [MOMENT.time()]),
        ([None, NAN], "null", [None, None]),
        ([], "null", []),
        ([(None, 1), None, 2, np.array([3])], "list<item: int64>", [[None, 1], None, [2], [3]]),
    ],
)
def test_values_keep_their_type(values, kind, expected):
    field, column = column_of("a", values)
    assert (str(field.type), field.metadata, column.to_pylist()) == (kind, None, expected)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2**63, None, 1], [str(2**63), None, "1"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([True, 1, "x", 0.00001], ["true", "1", "x", "0.00001"]),
        ([DAY, MOMENT, "soon"], ["2024-05-01", "2024-05-01 08:30:00.5", "soon"]),
    ],
)
def test_mixed_values_are_text_of_no_declared_kind(values, expected):
    field, column = column_of("a", values)
    assert (field.metadata, column.to_pylist()) == (UNTYPED, expected)


def test_a_value_beside_mappings_is_not_lost():
    columns = columns_of("shop", [{"town": "Ely"}, "online", None])
    assert {field.name: column.to_pylist() for field, column in columns} == {
        "shop": [None, "online", None],
        "shop.town": ["Ely", None, None],
    }
