"""How the value of a cell is spelt as text, and the words that mean true, false or missing."""

import datetime
import numbers
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from mrtool.dataset.plan import Kind
from mrtool.errors import InputError

TRUE_WORDS = ("true", "t", "yes", "y", "x", "wahr", "ja", "vrai", "oui", "verdadero", "si", "sí")
FALSE_WORDS = ("false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso")
ABSENT_WORDS = ("na", "n/a", "nan", "null", "none", "#n/a", "<na>", "\\n", "-", ".")
"""Among numbers these words mean that one is missing, whatever --missing-values says."""
LARGEST_WHOLE_NUMBER = 2.0**63
"""A whole float of this magnitude or more is not spelt as an integer."""
LIST_MARK = "\x1f"
"""This character comes before each item of a list that was held in one cell."""
# The ASCII blanks are those that the parser trims. The rest are Unicode's, and the byte order mark.
BLANKS = " \t\n\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)
SECONDS_PER_DAY = 24 * 60 * 60
BRACKETS = "["
"""This stands in place of a separator where each cell is a list in brackets."""
LIST_CONSTRUCTORS = r"(?:c|list|set|frozenset|array|character|integer|numeric)"
"""The functions with which R, Python and NumPy print a list, as in `c("tea", "jam")`."""

_EPOCH = datetime.datetime(1970, 1, 1)
_FIRST_SECOND = (datetime.datetime.min - _EPOCH).total_seconds()
_LAST_SECOND = (datetime.datetime.max.replace(microsecond=0) - _EPOCH).total_seconds()
_FLAGS = {*TRUE_WORDS, *FALSE_WORDS, "0", "1", "0.0", "1.0", "0,0", "1,0"}


def clean_name(name: str) -> str:
    """Return a name as it is compared and shown: trimmed, and in Unicode's normal form NFC."""
    return unicodedata.normalize("NFC", name).strip(BLANKS)


def is_flag(cell: str) -> bool:
    """Tell whether a cell spells true or false, as a word in any case or as 0 or 1."""
    return cell.lower() in _FLAGS


def is_absent(cell: str) -> bool:
    """Tell whether a cell is empty, `?`, or a word such as `NA` or `null`."""
    return cell in ("", "?") or cell.lower() in ABSENT_WORDS


def is_list(value: Any) -> bool:
    """Tell whether a value holds several items, as a list, a tuple, a set or an array does."""
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def cell_text(value: Any) -> str:
    """Return a value as CSV would spell it. A whole number has no point, and NaN is empty.

    >>> [cell_text(value) for value in (3.0, 2.5, float("nan"), None, True)]
    ['3', '2.5', '', '', 'true']
    """
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float | Decimal | numbers.Real):
        if value != value:  # only NaN differs from itself
            return ""
        is_whole = abs(float(value)) < LARGEST_WHOLE_NUMBER and value % 1 == 0
        return str(int(value)) if is_whole else str(value)  # type: ignore[arg-type]
    if is_list(value):
        return _list_text(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value)


def cell_texts(values: Sequence[Any]) -> Sequence[str]:
    """Return the `cell_text` of each value, by a faster way if all have one common type."""
    types = set(map(type, values))
    if types <= {str}:
        return values
    if types == {int}:
        return list(map(repr, values))
    if types == {list}:
        return list(map(_list_text, values))
    return list(map(cell_text, values))


def value_text(value: float, kind: Kind) -> str:
    """Return a table's numeric cell as people write it, which may be as a date or a time of day.

    >>> [value_text(86400.0, kind) for kind in (Kind.NUMBER, Kind.TIME)]
    ['86400', '1970-01-02']
    >>> value_text(30600.0, Kind.CLOCK)
    '08:30:00'
    """
    if kind not in (Kind.TIME, Kind.CLOCK) or not _FIRST_SECOND <= value <= _LAST_SECOND:
        return cell_text(value)
    moment = _EPOCH + datetime.timedelta(seconds=value)
    return cell_text(moment) if kind == Kind.TIME else str(moment.time())


def parse_value(text: str, kind: Kind) -> float:
    """Return the value that `value_text` has spelt, or raise ValueError."""
    if kind == Kind.CLOCK:
        text = f"{_EPOCH.date()} {text}"
    elif kind != Kind.TIME:
        return float(text)
    return (datetime.datetime.fromisoformat(text).replace(tzinfo=None) - _EPOCH).total_seconds()


def list_mark_error(item: str) -> InputError:
    """Return the error for an item of a list that holds `LIST_MARK` itself."""
    return InputError(f"the item {item!r} in a list holds the control code U+001F; remove it")


def _list_text(values: Iterable[Any]) -> str:
    items = list(values)
    text = LIST_MARK + LIST_MARK.join(cell_texts(items))
    # A list within the list also adds marks, and that is allowed.
    if text.count(LIST_MARK) > len(items):
        for item in items:
            if isinstance(item, str) and LIST_MARK in item:
                raise list_mark_error(item)
    return text
