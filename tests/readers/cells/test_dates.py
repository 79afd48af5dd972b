import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from mrtool.dataset.items import Names
from mrtool.readers.cells.dates import parse_dates

pytestmark = pytest.mark.oracle

EPOCH = datetime(1970, 1, 1)
ONE_READING = [
    *("%Y-%m-%d", "%Y/%-m/%-d", "%Y.%m.%d", "%-d.%-m.%Y", "%d.%m.%y", "%-d. %-m. %Y", "%Y-%b-%d"),
    *("%-d %B %Y", "%d-%b-%y", "%d%b%Y", "%B %-d, %Y", "%b. %-dth %Y", "%a, %d %b %Y"),
    *("%A, %B %-d, %Y", "%a %Y-%m-%d"),
]
TWO_READINGS = ["%-d/%-m/%Y", "%d-%m-%Y", "%-d/%-m/%y", "%a %d/%m/%Y"]
TIMES = [
    *("%-H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f", "%-I:%M %p", "%I:%M:%S%p", "%H:%MZ"),
    *("%H:%M:%S UTC", "%H:%M:%S+02:00", "%H:%M:%S.%f -0400", "%I:%M:%S %p GMT+5:30"),
    *("%H:%M:%S+00", "%-I:%M\N{NARROW NO-BREAK SPACE}%p"),
]


def parse(cells):
    return parse_dates(Names.from_iterable(cell.encode() for cell in cells))


def seconds(*fields):
    return (datetime(*fields) - EPOCH).total_seconds()


def assert_values(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


def random_instant(generator, spelling):
    """Return an instant from 1969 to 2068, with no more detail than the spelling shows."""
    instant = datetime(1969, 1, 1) + timedelta(days=generator.uniform(0, 36_500))
    if "%f" not in spelling:
        instant = instant.replace(microsecond=0)
    if "%S" not in spelling:
        instant = instant.replace(second=0)
    return instant if "%M" in spelling else instant.replace(hour=0, minute=0)


def spell(generator, dates):
    """Return instants and their texts, for each spelling of a date with each of a time."""
    instants, cells = [], []
    for date in dates:
        for time in ["", *TIMES] * 8:
            spelling = date + generator.choice(["T", " ", ", ", ","]) + time if time else date
            instants.append(random_instant(generator, spelling))
            case = generator.choice([str, str.lower, str.upper])
            cells.append(case(instants[-1].strftime(spelling)))
    return instants, cells


def test_spellings_with_one_reading():
    instants, cells = spell(random.Random(0), ONE_READING)
    dates = parse(cells)
    assert_values(dates.day_first, [(instant - EPOCH).total_seconds() for instant in instants])
    assert_values(dates.month_first, dates.day_first)
    assert np.isnan(dates.clock).all()


def test_spellings_with_two_readings():
    instants, cells = spell(random.Random(1), TWO_READINGS)
    swapped = [
        (one.replace(month=one.day, day=one.month) - EPOCH).total_seconds()
        if one.day <= 12
        else np.nan
        for one in instants
    ]
    dates = parse(cells)
    assert_values(dates.day_first, [(instant - EPOCH).total_seconds() for instant in instants])
    assert_values(dates.month_first, swapped)


@pytest.mark.parametrize("spelling", TIMES)
def test_times_of_day(spelling):
    generator = random.Random(2)
    instants = [random_instant(generator, spelling) for _ in range(100)]
    dates = parse(instant.strftime(spelling) for instant in instants)
    assert_values(dates.clock, [(one - EPOCH).total_seconds() % 86_400 for one in instants])
    assert np.isnan([dates.day_first, dates.month_first]).all()


@pytest.mark.parametrize("year", [1, 1900, 2000, 2023, 2024, 9999])
def test_only_the_days_of_the_calendar_are_dates(year):
    def expected(month, day):
        try:
            return seconds(year, month, day)
        except ValueError:
            return np.nan

    days = [(month, day) for month in range(14) for day in range(33)]
    dates = parse(f"{year:04}-{month:02}-{day:02}" for month, day in days)
    assert_values(dates.day_first, [expected(*day) for day in days])


def test_other_spellings():
    examples = {
        "2024-05": (2024, 5, 1),
        "May 2024": (2024, 5, 1),
        "May 1st 2024": (2024, 5, 1),
        "Mar 1st 2024": (2024, 3, 1),
        " Sept 2nd, 2024 at 12:05 a.m. ": (2024, 9, 2, 0, 5),
        "Mo., 4. MÄRZ 2024 8:30": (2024, 3, 4, 8, 30),
        "1er août 2024": (2024, 8, 1),
        "3 juil. 2024": (2024, 7, 3),
        "mar, 3 de diciembre de 2024": (2024, 12, 3),
        "lunedì 3 giugno 2024": (2024, 6, 3),
    }
    assert_values(parse(examples).month_first, [seconds(*one) for one in examples.values()])


def test_a_date_may_have_only_the_reading_with_the_month_first():
    assert_values(np.ravel(parse(["04/13/2019"])), [np.nan, seconds(2019, 4, 13), np.nan])


@pytest.mark.parametrize(
    "cell",
    [
        *("", "tea", "May", "2024", "20240501", "2024.05", "1714552200", "-1.5", "1,234.56"),
        *("1.2.3", "1.2.10", "2024.1.2", "10.0.0.1", "10.10.10.10", "2024-25", "10-20", "4711-02"),
        *("1/2", "1/5-2024", "1/5/202", "31 February 2024", "1 Mayhem 2024", "May 10", "MAR2024"),
        *("Mayor 1/5/2024", "2024-05-01 x", "2024-05-01 25:00", "24:00", "8:60", "8:30:60", "1:2"),
        *("13:00 pm", "10:00-12:00", "t10:00", "12,345,6,78,9,10,11", "2024-05-01" + "0" * 100),
    ],
)
def test_other_cells_have_no_value(cell):
    assert np.isnan(parse([cell])).all()


def test_no_cells_and_a_slice_of_cells():
    assert np.shape(parse([])) == (3, 0)
    cells = Names.from_iterable([b"1970-01-05", b"May \xff 2024", b"1970-01-02"])
    assert_values(parse_dates(Names(cells.offsets[1:], cells.data)).day_first, [np.nan, 86_400])
