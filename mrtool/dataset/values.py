"""How the value of a cell is spelt as text, and the words that mean true, false or missing."""

import datetime
import numbers
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from mrtool.errors import InputError

TRUE_WORDS = ("true", "t", "yes", "y", "x", "wahr", "ja", "vrai", "oui", "verdadero", "si", "sí")
FALSE_WORDS = ("false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso")
ABSENT_WORDS = ("na", "n/a", "nan", "null", "none", "#n/a", "<na>", "\\n", "-", ".")
"""Among numbers these words mean that one is missing. Among names they are ordinary names."""
LARGEST_WHOLE_NUMBER = 2.0**63
"""A whole float of this magnitude or more is not spelt as an integer."""
LIST_MARK = "\x1f"
"""This character comes before each item of a list that was held in one cell."""

_FLAGS = {*TRUE_WORDS, *FALSE_WORDS, "0", "1", "0.0", "1.0", "0,0", "1,0"}


def is_flag(cell: str) -> bool:
    """Tell whether a cell spells true or false, as a word in any case or as 0 or 1."""
    return cell.lower() in _FLAGS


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
