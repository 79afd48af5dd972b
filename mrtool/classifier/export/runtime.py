"""A rule classifier that mrtool exported. It needs nothing but Python 3.8 or later.

Call `predict` with a row, as a mapping from column names to cells:

    predict({"age": 41, "plan": "basic"})
    # {"label": "no", "probabilities": {"no": 0.9, "yes": 0.1}}

A cell may be text, a number, a truth value, a date, a time or None. The model is at the end.
"""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

MISSING, UNSEEN = 0, -1
"""The codes of a missing cell, and of a value that no rule names."""
TIE_TOLERANCE = 1e-12
FIRST_SHORT_YEAR = 69  # 69 is 1969, and 68 is 2068
MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_MAX_CODE_LENGTH = 15  # a longer row of digits is a name
_DATE_AND_TIME = re.compile(
    r"(?P<date>[^:]*?)(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s?(?:(?P<half>[ap])\.?m)?.*)?"
)


def predict(row: Mapping[Any, Any]) -> dict[str, Any]:
    """Return a row's label, and the probability of each class.

    ValueError is raised if the row lacks a column, or has a word where there must be a number.
    """
    features: dict[int, Any] = {}
    for column in MODEL["columns"]:
        number, code = _read(_cell(row, column["name"]), column)
        features[column["number_feature"]] = number
        features[column["value_feature"]] = code
    matching = (rule for rule in MODEL["rules"] if all(_meets(features, *one) for one in rule[0]))
    if MODEL["kind"] == "list":
        _, label, probabilities = next(matching)
    else:
        combine = _add_up if MODEL["kind"] == "additive" else _vote
        label, probabilities = combine(list(matching))
        label = _decide(label, probabilities)
    classes = MODEL["classes"]
    return {"label": classes[label], "probabilities": dict(_pairs(classes, probabilities))}


def moment(year: int, month: int, day: int, seconds: float) -> float:
    """Return a number that rises with time: the seconds since 1970, if months had 31 days."""
    return float(((year - 1970) * 372 + (month - 1) * 31 + (day - 1)) * 86400 + seconds)


def _pairs(first: Any, second: Any) -> Any:
    return zip(first, second)  # noqa: B905, as `strict` needs Python 3.10


def _meets(
    features: Any, feature: int, codes: Any, is_missing: bool, above: Any, at_most: Any
) -> bool:
    value = features[feature]
    if codes is not None:
        return value in codes
    if is_missing or value is None:
        return is_missing and value is None
    return (above is None or value > above) and (at_most is None or value <= at_most)


def _best(scores: list[float], but: int | None = None) -> int:
    """Return the class with the highest score. Of two that tie, the commoner in training wins."""
    labels: list[int] = [label for label in MODEL["tie_order"] if label != but]
    return max(labels or MODEL["tie_order"], key=scores.__getitem__)


def _add_up(rules: list[Any]) -> tuple[int, list[float]]:
    scores = [0.0] * len(MODEL["classes"])
    for _, _, weights in rules:
        scores = [score + weight for score, weight in _pairs(scores, weights)]
    label = _best(scores)
    odds = [math.exp(score - scores[label]) for score in scores]
    total = sum(odds)
    return label, [one / total for one in odds]


def _vote(rules: list[Any]) -> tuple[int, list[float]]:
    """Count the votes. The earliest rule breaks a tie, and with none the default rule decides."""
    *labels, default = (label for _, label, _ in rules)
    if not labels:
        return default, rules[-1][2]
    votes = [labels.count(label) for label in range(len(MODEL["classes"]))]
    return max(labels, key=votes.__getitem__), [count / len(labels) for count in votes]


def _decide(label: int, probabilities: list[float]) -> int:
    """Return the label after any threshold or costs."""
    positive = MODEL["positive"]
    if MODEL["threshold"] is not None:
        is_positive = probabilities[positive] >= MODEL["threshold"]
        return int(positive) if is_positive else _best(probabilities, but=positive)
    if MODEL["costs"] is None:
        return label
    gains = [
        -sum(chance * row[predicted] for chance, row in _pairs(probabilities, MODEL["costs"]))
        for predicted in range(len(probabilities))
    ]
    return label if math.isclose(gains[label], max(gains), rel_tol=TIE_TOLERANCE) else _best(gains)


def _cell(row: Mapping[Any, Any], name: str) -> Any:
    """Return a row's cell, by its column's name in any case, or with other punctuation."""
    if name in row:
        return row[name]
    for plain in (_fold, lambda text: re.sub(r"[\W_]", "", _fold(text))):
        found = [cell for key, cell in row.items() if plain(str(key)) == plain(name) != ""]
        if len(found) == 1:
            return found[0]
    raise ValueError(f"the row lacks the column {name!r}; add it, even if it is None")


def _read(cell: Any, column: dict[str, Any]) -> tuple[float | None, int]:
    """Return a cell's number, if it has one, and the code of its value or word."""
    text = _text(cell)
    is_absent = column["had_numbers"] and text.lower() in MODEL["absent_words"]
    if not text or text in column["missing"] or is_absent:
        return None, MISSING
    if column["kind"] != "text":
        if column["kind"] == "number":
            number = _number(text, column["decimal"]) if isinstance(cell, str) else _typed(cell)
        else:
            number = _time(text, column)
        if number is not None:
            return number, MISSING
        if column["value_feature"] is None:
            noun = "date" if column["kind"] == "time" else column["kind"].replace("clock", "time")
            raise ValueError(f"{text!r} in {column['name']!r} is not a {noun}; correct it")
    code = column["values"].get(text) or column["folded"].get(_fold(text))
    return None, code or column["numbers"].get(_plain_number(text), UNSEEN)


def _text(cell: Any) -> str:
    """Return a cell as CSV would spell it. None, NaN, and pandas's NA and NaT are empty."""
    if cell is None or type(cell).__name__ == "NAType" or cell != cell:
        return ""
    if isinstance(cell, datetime.datetime):
        return re.sub(" 00:00:00$", "", str(cell))
    if isinstance(cell, bool):
        return str(cell).lower()
    number = None if isinstance(cell, (str, int)) else _typed(cell)
    if number is not None and number.is_integer():
        return str(int(number))
    return unicodedata.normalize("NFC", str(cell)).strip(MODEL["blanks"])


def _typed(cell: Any) -> float | None:
    """Return a finite number. Its text is read, so that 0.1 in single precision stays 0.1."""
    with suppress(ValueError):
        number = float(cell if isinstance(cell, bool) else str(cell))
        return number if math.isfinite(number) else None
    return None


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def _plain_number(text: str) -> float | None:
    """Return the number that a value spells, as `1`, `1.0` and `true` do. `007` is a name."""
    digits = {"false": "0", "true": "1"}.get(text.lower(), text)
    is_number = re.fullmatch(r"(?!0\d)[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", digits)
    if is_number and len(digits) <= _MAX_CODE_LENGTH:
        return float(digits.replace(",", "."))
    return None


def _number(text: str, decimal: str) -> float | None:
    """Return a number such as `$1,200.50` or `(3)`, under the model's decimal mark if that fits."""
    for mark in ".," if decimal == "point" else ",.":
        if re.fullmatch(MODEL["number_patterns"][mark], text, re.ASCII):
            digits = re.sub(rf"^[-+]|-$|[^-+0-9eE{mark}]", "", text).replace(mark, ".")
            is_negative = text[0] in "-(\N{MINUS SIGN}" or text[-1] == "-"
            return -float(digits) if is_negative else float(digits)
    return None


def _time(text: str, column: dict[str, Any]) -> float | None:
    """Return a date's `moment`, or a time of day in seconds. Any zone is ignored."""
    match = _DATE_AND_TIME.fullmatch(text.lower())
    if not match:
        return None
    hour, minute = int(match["hour"] or 0), int(match["minute"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    seconds = 3600 * hour + 60 * minute + float((match["second"] or "0").replace(",", "."))
    if column["kind"] == "clock":
        return None if match["date"] else seconds
    for year, month, day in _readings(match["date"], column["is_month_first"]):
        with suppress(ValueError, OverflowError):
            if year < 100:
                year += 1900 if year >= FIRST_SHORT_YEAR else 2000
            datetime.date(year, month, day)  # which checks it
            return moment(year, month, day, seconds)
    return None


def _readings(date: str, is_month_first: bool) -> list[tuple[int, int, int]]:
    """Return the year, month and day of each way to read a date, the model's own way first."""
    digits = re.findall("[0-9]+", date)
    numbers = list(map(int, digits))
    is_year_first = bool(digits) and len(digits[0]) == 4
    words = set(re.findall(r"[^\W\d]+", date))
    named = [at for at, name in enumerate(MONTHS, 1) if words & {name, name[:3], name[:4]}]
    if named:
        numbers.insert(1, named[0])
    if is_year_first and len(numbers) == 2:
        numbers.append(1)
    if len(numbers) != 3:
        return []
    first, second, third = numbers
    if is_year_first:
        return [(first, second, third)]
    day_first, month_first = (third, second, first), (third, first, second)
    if named or "." in date:
        return [day_first]
    return [month_first, day_first] if is_month_first else [day_first, month_first]


MODEL: dict[str, Any] = {}
