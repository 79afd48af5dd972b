"""Finding the items that a name or a pattern means."""

import difflib
import fnmatch
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.engine import Event, Listener
from mrtool.errors import UsageError
from mrtool.jit import Longs
from mrtool.options.query import BANS, REQUIREMENTS, QueryOptions
from mrtool.readers.item_names import clean

_REGEX = "re:"
_MOST_REQUIREMENTS = 60
_NAMES_TO_COMPARE = 50_000


@dataclass(frozen=True)
class NothingMatched(Event):
    """A pattern of items to leave out matches none."""

    option: str
    pattern: str


@dataclass(frozen=True)
class ItemConstraints:
    """Which patterns each item matches: a bit for each requirement, and one for each ban."""

    by_item: Longs
    bits: dict[str, int]
    """By option."""

    @classmethod
    def of(cls, names: Names, query: QueryOptions, emit: Listener) -> "ItemConstraints":
        by_item = np.zeros(len(names), np.int64)
        bits = dict.fromkeys(REQUIREMENTS, 0) | {name: 1 << n for n, name in enumerate(BANS)}
        wanted = [(option, one) for option in bits for one in getattr(query, option)]
        if sum(option in REQUIREMENTS for option, _ in wanted) > _MOST_REQUIREMENTS:
            raise UsageError(
                f"a result cannot be asked for more than {_MOST_REQUIREMENTS} items; "
                f"for any one of several, write '{_REGEX}^(tea|jam)$'"
            )
        texts = [name.decode() for name in names] if wanted else []
        for position, (option, pattern) in enumerate(wanted, len(BANS)):
            spelled = f"--{option.replace('_', '-')}"
            is_match = _matches(texts, clean(pattern), spelled)
            if not is_match.any():
                if option in REQUIREMENTS:
                    raise UsageError(
                        f"{spelled} {pattern} matches no item; {_hint(texts, pattern)}"
                    )
                emit(NothingMatched(spelled, pattern))
            bit = 1 << position if option in REQUIREMENTS else bits[option]
            bits[option] |= bit
            by_item[is_match] |= bit
        return cls(by_item, bits)

    def has(self, bits: int) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.by_item & bits != 0
        return found

    def requirements(self) -> list[int]:
        """The bit of each pattern that a result must match."""
        needed = sum(self.bits[option] for option in REQUIREMENTS)
        return [1 << bit for bit in range(needed.bit_length()) if needed >> bit & 1]


def _matches(names: list[str], pattern: str, option: str) -> NDArray[np.bool_]:
    """A name as it is comes first, so that no name needs escaping."""
    if pattern in names:
        return np.fromiter(map(pattern.__eq__, names), np.bool_, len(names))
    # Brackets are common in names, such as age=(28,37], and so stand for themselves.
    glob = rf"\A{fnmatch.translate(pattern.replace('[', '[[]'))}"
    try:
        regex = re.compile(pattern[len(_REGEX) :] if pattern.startswith(_REGEX) else glob, re.I)
    except re.error as error:
        raise UsageError(f"{option} {pattern} is not a regular expression: {error}") from error
    return np.fromiter((bool(regex.search(name)) for name in names), np.bool_, len(names))


def _hint(names: list[str], pattern: str) -> str:
    text = pattern.casefold()
    if holders := [name for name in names if text in name.casefold()]:
        return f"for names such as {min(holders, key=len)!r}, write '*{pattern}*'"
    folded = {name.casefold(): name for name in names[:_NAMES_TO_COMPARE]}
    words = {word: name for key, name in folded.items() for word in key.split()}
    folded = words | folded
    if close := difflib.get_close_matches(text, folded, 1):
        return f"the nearest is {folded[close[0]]!r}"
    return f"items have names such as {names[0]!r}" if names else "the input has none"
