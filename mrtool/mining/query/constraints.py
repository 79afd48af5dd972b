"""Item constraints: the items that a result must have, or must not have.

Each pattern is matched against the item names once, and the outcome is kept as a bit mask for each
item. A result's mask is the OR of its items' masks, so checking it takes no names.

A result needs a match for every required pattern, so each of those has a bit of its own. One match
of a banned pattern is enough to reject it, so all patterns of one option share a bit. With
`--include tea --include jam --exclude salt --exclude soap`, tea has the mask 0b01000, jam has
0b10000, and salt and soap have 0b00001.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.patterns import REGEX_PREFIX, NothingMatched, match_items, suggest_pattern
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import clean_name
from mrtool.engine import Listener
from mrtool.errors import UsageError
from mrtool.jit import Longs
from mrtool.options.query import QueryOptions
from mrtool.readers.naming.shown import item_codes

_FIRST_REQUIREMENT_BIT = 0b1000  # The three bits below it are those of the bans.
_MAX_REQUIREMENTS = 60  # With the bans, they fill the 63 bits of a positive int64.


class ConstraintBits(NamedTuple):
    """The bits of an item's mask that belong to each option."""

    include: int
    antecedent: int
    consequent: int
    exclude: int = 0b001
    exclude_antecedent: int = 0b010
    exclude_consequent: int = 0b100

    @property
    def required(self) -> int:
        """These are the bits of all patterns that a result must match somewhere."""
        return self.include | self.antecedent | self.consequent


@dataclass(frozen=True)
class ItemConstraints:
    """The patterns of a query that each item matches."""

    item_masks: Longs
    """The bit mask of each item id."""
    bits: ConstraintBits

    @classmethod
    def from_query(cls, query: QueryOptions, dataset: Dataset, emit: Listener) -> "ItemConstraints":
        """Match a query's patterns against the names of the items, or else their codes.

        A required pattern that matches nothing is an error. A banned one only emits an event.
        """
        if len(query.include + query.antecedent + query.consequent) > _MAX_REQUIREMENTS:
            raise UsageError(
                f"a result cannot be asked for more than {_MAX_REQUIREMENTS} items; "
                f"for any one of several, write '{REGEX_PREFIX}^(tea|jam)$'"
            )
        masks = _MaskBuilder(dataset, emit)
        bits = ConstraintBits(
            include=masks.require("--include", query.include),
            antecedent=masks.require("--antecedent", query.antecedent),
            consequent=masks.require("--consequent", query.consequent),
        )
        masks.ban("--exclude", query.exclude, bits.exclude)
        masks.ban("--exclude-antecedent", query.exclude_antecedent, bits.exclude_antecedent)
        masks.ban("--exclude-consequent", query.exclude_consequent, bits.exclude_consequent)
        return cls(masks.item_masks, bits)

    def items_matching(self, bits: int) -> NDArray[np.bool_]:
        """Return, for each item id, whether its mask has any of the bits."""
        is_match: NDArray[np.bool_] = (self.item_masks & bits) != 0
        return is_match

    def requirement_bits(self) -> list[int]:
        """Return the bit of each pattern that a result must match."""
        required = self.bits.required
        single_bits = (1 << position for position in range(required.bit_length()))
        return [bit for bit in single_bits if required & bit]


class _MaskBuilder:
    """Sets the bits of the items' masks, one option at a time."""

    def __init__(self, dataset: Dataset, emit: Listener) -> None:
        self.item_masks = np.zeros(len(dataset.names), np.int64)
        self._dataset = dataset
        self._emit = emit
        self._next_bit = _FIRST_REQUIREMENT_BIT

    @cached_property
    def _texts(self) -> list[str]:
        """The names are decoded only if the query has a pattern."""
        return [name.decode() for name in self._dataset.names]

    @cached_property
    def _codes(self) -> list[str]:
        return [code.decode() for code in item_codes(self._dataset) or ()]

    def require(self, option: str, patterns: tuple[str, ...]) -> int:
        """Give each pattern a new bit, and return those bits together."""
        bits = 0
        for pattern in patterns:
            is_match = match_items(self._texts, self._codes, clean_name(pattern), option)
            if not is_match.any():
                hint = suggest_pattern(self._texts, pattern)
                raise UsageError(f"{option} {pattern} matches no item; {hint}")
            self.item_masks[is_match] |= self._next_bit
            bits |= self._next_bit
            self._next_bit <<= 1
        return bits

    def ban(self, option: str, patterns: tuple[str, ...], bit: int) -> None:
        """Set one bit for the items that match any of the patterns."""
        for pattern in patterns:
            is_match = match_items(self._texts, self._codes, clean_name(pattern), option)
            if not is_match.any():
                self._emit(NothingMatched(option, pattern))
            self.item_masks[is_match] |= bit
