"""The patterns by which options such as --exclude and --drop-item name items."""

import difflib
import fnmatch
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mrtool.engine import Event
from mrtool.errors import UsageError

REGEX_PREFIX = "re:"
_MAX_NAMES_TO_COMPARE = 50_000  # Looking for a misspelt name is slow.


@dataclass(frozen=True)
class NothingMatched(Event):
    """A pattern of items to exclude matches no item, and so has no effect."""

    option: str
    pattern: str


def match_names(names: list[str], pattern: str, option: str) -> NDArray[np.bool_]:
    """Return whether each name matches a pattern.

    A pattern that is exactly an item's name matches only that item, so no name needs escaping.
    Any other is a glob, or a regular expression after `re:`, and ignores case.
    """
    if pattern in names:
        return np.fromiter((name == pattern for name in names), np.bool_, len(names))
    if pattern.startswith(REGEX_PREFIX):
        expression = pattern.removeprefix(REGEX_PREFIX)
    else:
        # Brackets are common in names, such as age=(28,37], and so stand for themselves.
        expression = r"\A" + fnmatch.translate(pattern.replace("[", "[[]"))
    try:
        regex = re.compile(expression, re.IGNORECASE)
    except re.error as error:
        raise UsageError(f"{option} {pattern} is not a regular expression: {error}") from error
    return np.fromiter((bool(regex.search(name)) for name in names), np.bool_, len(names))


def match_items(names: list[str], codes: list[str], pattern: str, option: str) -> NDArray[np.bool_]:
    """Return whether each item matches a pattern. `codes` is empty if the items have none.

    The pattern is for the codes if it is exactly one of them and no name, or if it matches no name.
    """
    is_code = pattern in codes and pattern not in names
    is_match = match_names(codes if is_code else names, pattern, option)
    return is_match if is_match.any() or not codes else match_names(codes, pattern, option)


def suggest_pattern(names: list[str], pattern: str) -> str:
    """Return a remedy for a pattern that matches none of the names."""
    if not names:
        return "the input has none"
    text = pattern.casefold()
    containing = [name for name in names if text in name.casefold()]
    if containing:
        return f"for names such as {min(containing, key=len)!r}, write '*{pattern}*'"

    # The pattern may be a misspelling of a whole name, or of one word in a name.
    by_whole_name = {name.casefold(): name for name in names[:_MAX_NAMES_TO_COMPARE]}
    by_word = {word: name for folded, name in by_whole_name.items() for word in folded.split()}
    by_spelling = by_word | by_whole_name
    nearest = difflib.get_close_matches(text, by_spelling, n=1)
    if nearest:
        return f"the nearest is {by_spelling[nearest[0]]!r}"
    return f"items have names such as {names[0]!r}"
