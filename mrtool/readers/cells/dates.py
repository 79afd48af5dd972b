"""Reading dates and times of day, in the usual spellings.

A million timestamps have only a few shapes, such as `00 May 0000 0:00`. Each shape is matched
here once, which gives its layout: where its numbers stand. A kernel then reads them in every cell.
"""

import functools
import re
from typing import NamedTuple

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.jit import Bytes, Floats
from mrtool.readers.kernels import dates as kernels

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio",
    "february februar février fevrier febrero febbraio",
    "march märz maerz mrz mars marzo",
    "april avril abril aprile",
    "may mai mayo maggio",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august août aout agosto",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember décembre decembre diciembre dicembre",
)
_WEEKDAY_NAMES = """
    monday tuesday wednesday thursday friday saturday sunday
    montag dienstag mittwoch donnerstag freitag samstag sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche
    lunes martes miércoles jueves viernes sábado domingo
    lunedì martedì mercoledì giovedì venerdì sabato domenica"""
_MONTHS = {
    name[:size]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for size in (3, 4, None)
    if name[:size] != "jui"  # it starts both juin and juillet
}
_WEEKDAYS = {name[:size] for name in _WEEKDAY_NAMES.split() for size in (2, 3, 4, 5, None)}
_ORDINALS = "st|nd|rd|th|er"
_ZONES = "z|utc|gmt|bst|cet|cest|est|edt|cst|cdt|mst|mdt|pst|pdt|ist|jst"
_OTHER_WORDS = "t|at|de|am|pm|a|p|m|\N{NARROW NO-BREAK SPACE}"  # browsers put that space before PM

# These patterns match shapes, in lower case.
_DAY, _MONTH, _YEAR = "(?P<day>00?)", "(?P<month>00?)", "(?P<year>0000|00)"
_FULL_YEAR, _NAME = "(?P<year>0000)", r"(?P<name>[^\W0]+)\.?"
_GAP = "(?:[-/.,]? *| de )"
_SWAPPABLE = rf"{_DAY}(?P<mark>[-/]){_MONTH}(?P=mark){_YEAR}"
_DATES = (
    rf"{_FULL_YEAR}(?P<mark>[-/]){_MONTH}(?P=mark){_DAY}",
    _SWAPPABLE,
    # With points, 1.2.10 and 2024.1.2 are versions.
    rf"{_DAY}\. ?{_MONTH}\. ?{_FULL_YEAR}",
    r"(?P<day>00)\.(?P<month>00)\.(?P<year>00)",
    rf"{_FULL_YEAR}\.(?P<month>00)\.(?P<day>00)",
    rf"{_NAME}{_GAP}{_DAY}(?:{_ORDINALS})?[-/, ] *{_YEAR}",
    rf"{_DAY}(?:{_ORDINALS})?{_GAP}{_NAME}{_GAP}{_YEAR}",
    rf"{_FULL_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_FULL_YEAR}[-/](?P<month>00)",
    rf"{_NAME}(?:[- ]|, | de ){_FULL_YEAR}",
)
_WEEKDAY = r" *(?:(?P<weekday>[^\W0]+)\.?,? +)?"
_TIME = (
    r"(?:^ *|(?<=0)(?:t|,? +(?:at )?|,))(?P<hour>00?):(?P<minute>00)"
    r"(?::(?P<second>00)(?:[.,](?P<fraction>0{1,9}))?)?(?:\s?(?P<half>[ap])\.?m\.?)?"
    rf"(?: ?(?:{_ZONES}))?(?P<offset> ?[-+]00?(?::?00)?)?(?: utc)?$"
)
_HALVES = {None: kernels.NO_HALF, "a": kernels.AM, "p": kernels.PM}
_NO_LAYOUT = (kernels.NO_DATE,) * kernels.LAYOUT_SIZE


class ParsedDates(NamedTuple):
    """The wall-clock values of cells, whatever their zone. A cell with no such value has NaN."""

    day_first: Floats
    """Seconds since 1970, if 1/5/2024 is in May. A spelling with one reading is in both arrays."""
    month_first: Floats
    """Seconds since 1970, if 1/5/2024 is in January."""
    clock: Floats
    """Seconds since midnight, for a time of day with no date."""


def parse_dates(cells: Names) -> ParsedDates:
    """Return the values of the cells that are dates or times of day.

    >>> dates = parse_dates(Names.from_iterable([b"2 Jan 1970", b"13/1/70", b"0:01", b"tea"]))
    >>> dates.day_first.tolist(), dates.month_first.tolist(), dates.clock.tolist()
    ([86400.0, 1036800.0, nan, nan], [86400.0, nan, nan, nan], [nan, nan, 60.0, nan])
    """
    dates = ParsedDates(*np.full((3, len(cells)), np.nan))
    offsets = np.zeros(len(cells) + 1, np.int64)
    data = np.empty(cells.offsets[-1] - cells.offsets[0], np.uint8)
    size = kernels.find_date_shapes(cells.offsets, cells.data, _word_keys(), offsets, data)
    if size:
        shapes = NameTable()
        shape_of_cell = shapes.add(Names(offsets, data[:size]))
        layouts = np.array([_find_layout(shape) for shape in shapes.names()], np.int64)
        kernels.read_dates(cells.offsets, cells.data, shape_of_cell, layouts.ravel(), *dates)
    return dates


@functools.cache
def _word_keys() -> Bytes:
    """Return a flag for each key, which tells whether a word in a date can have it."""
    is_word_key = np.zeros(kernels.LETTER_VALUES**kernels.KEY_LETTERS, np.uint8)
    for word in [*_MONTHS, *_WEEKDAYS, *f"{_ORDINALS}|{_ZONES}|{_OTHER_WORDS}".split("|")]:
        key = 0
        for byte in word.encode()[: kernels.KEY_LETTERS]:
            key = key * kernels.LETTER_VALUES + byte % kernels.LETTER_VALUES
        is_word_key[key] = True
    return is_word_key


@functools.lru_cache(maxsize=4096)
def _find_layout(shape: bytes) -> tuple[int, ...]:
    """Return the layout of a shape, as `kernels.LAYOUT_SIZE` describes it."""
    text = shape.decode(errors="replace").lower().rstrip()
    time = re.search(_TIME, text)
    if time and time.start() == 0:
        is_range = time["offset"] and not time["second"]  # such as 10:00-12:00
        return _NO_LAYOUT if is_range else _layout_of(text, [time], kernels.CLOCK)
    for pattern in _DATES:
        date = re.fullmatch(_WEEKDAY + pattern, text[: time.start()] if time else text)
        if date and (not date["weekday"] or date["weekday"] in _WEEKDAYS):
            form = kernels.TWO_READINGS if pattern == _SWAPPABLE else kernels.ONE_READING
            return _layout_of(text, [date, time] if time else [date], form)
    return _NO_LAYOUT


def _layout_of(text: str, matches: list[re.Match[str]], form: int) -> tuple[int, ...]:
    found = {name: match for match in matches for name in match.re.groupindex if match[name]}
    words = {name: match[name] for name, match in found.items()}
    month = _MONTHS.get(words.get("name", ""), 0)  # an unknown name makes the date impossible
    spans = [found[name].span(name) if name in found else (0, 0) for name in kernels.NUMBERS]
    bounds = [len(text[:at].encode()) for span in spans for at in span]
    return (*bounds, month, _HALVES[words.get("half")], form)
