"""Why some of an input is left out, and how the user is told of that."""

from collections.abc import Mapping
from enum import StrEnum


class Omission(StrEnum):
    """The values are the keys of `InputRead.left_out`, in the event log."""

    FILTERED = "filtered"
    RETURN = "returns"
    NO_ITEM = "no_item"
    NO_ID = "no_id"
    WEIGHTLESS = "weightless"
    EMPTIED = "emptied"
    REPEATED_HEADER = "repeated_headers"
    TOTAL = "totals"


_PHRASES = {
    Omission.FILTERED: ("row", "that --rows does not select"),
    Omission.RETURN: ("order line", "with a quantity of zero or less, such as returns"),
    Omission.NO_ITEM: ("cell", "with a word such as NULL in place of an item"),
    Omission.NO_ID: ("row", "with no id"),
    Omission.WEIGHTLESS: ("row", "with a weight of 0"),
    Omission.EMPTIED: ("basket", "with nothing but dropped items"),
    Omission.REPEATED_HEADER: ("repeated header", ""),
    Omission.TOTAL: ("row", "of totals or remarks"),
}


def describe_omissions(left_out: Mapping[str, int]) -> list[str]:
    """Return a phrase for each reason that has a count.

    >>> describe_omissions({Omission.TOTAL: 1, Omission.NO_ID: 2})
    ['2 rows with no id', '1 row of totals or remarks']
    """
    phrases = []
    for omission, (noun, reason) in _PHRASES.items():
        if count := left_out.get(omission):
            phrases.append(f"{count:,} {noun if count == 1 else f'{noun}s'} {reason}".rstrip())
    return phrases
