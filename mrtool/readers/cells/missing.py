"""The words that stand for a missing cell, such as NULL and #N/A."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.items import Names, NameTable
from mrtool.options.read import DEFAULT_MISSING_VALUES

NA = "NA"
"""Among codes such as EU, this default word is North America or Namibia."""
PEER_OF_NA = r"[A-MO-Z][A-Z]|N[B-NP-Z]|APAC|EMEA|LATAM"
"""This pattern matches such codes. NO is left out, since it is more often an answer."""
MIN_SHARE_OF_PEERS = 0.25
"""NA is a value if at least this share of the other cells of its column are such codes."""

# MySQL and PostgreSQL write NULL as \N, and Excel translates #N/A.
_OTHER_SPELLINGS = ("Null", "\\N", "#NV", "#N/D")
_NO_ID_WORDS = ("None", "none", "NONE", "Na", "Nan")


@dataclass(frozen=True)
class MissingWords:
    """Some words, as they are spelt in cells. The empty cell is always missing."""

    words: frozenset[str] = frozenset()
    are_default: bool = False
    """The user's own words are taken exactly, with no exception for NA."""

    @classmethod
    def from_option(cls, given: tuple[str, ...] | None) -> "MissingWords":
        """Return the words of --missing-values. The defaults also count in upper and lower case."""
        if given is not None:
            return cls(frozenset(given))
        cased = (case(word) for word in DEFAULT_MISSING_VALUES for case in (str.lower, str.upper))
        return cls(
            frozenset([*DEFAULT_MISSING_VALUES, *cased, *_OTHER_SPELLINGS]), are_default=True
        )

    def for_ids(self) -> "MissingWords":
        """Return the words that are no basket's id. By default even `None` is one of them."""
        return replace(self, words=self.words.union(_NO_ID_WORDS)) if self.are_default else self

    def find(self, names: Names, keeps_na: bool = False) -> NDArray[np.bool_]:
        """Tell for each name whether it is missing."""
        known, is_initial = _spell(
            self.words - {NA} if keeps_na and self.are_default else self.words
        )
        sizes = np.diff(names.offsets)
        is_missing: NDArray[np.bool_] = sizes == 0
        is_short = sizes <= np.diff(known.offsets).max()
        likely = np.flatnonzero(is_short & is_initial.take(names.first_bytes()))
        if len(likely):
            table = NameTable()
            table.add(known)
            is_missing[likely] = table.add(names.take(likely)) < len(known)
        return is_missing

    def blank(self, names: Names, keeps_na: bool = False) -> Names:
        """Return the names with the empty name in place of each that is missing."""
        return names.blanked(self.find(names, keeps_na))

    def numbers(self) -> list[float]:
        """Return the words that are numbers, such as -999, which a typed column may hold."""
        return [
            float(word) for word in self.words if word.lstrip("-").replace(".", "", 1).isdecimal()
        ]


@lru_cache
def _spell(words: frozenset[str]) -> tuple[Names, NDArray[np.bool_]]:
    """Return the empty name and some words, and tell for each byte whether one starts with it."""
    known = Names.from_iterable(word.encode() for word in words | {""})
    return known, np.bincount(known.first_bytes(), minlength=256) > 0
