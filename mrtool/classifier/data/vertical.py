"""A block in the vertical layout, the thesis's item space: a bitset of rows for each condition.

Here rules are counted, and rows find the rules that match them. Below, one feature has the codes
1, 2, 1 and 1 in four rows, and the antecedents are "code 1", "code 2" and the empty one:

>>> block = Block(np.empty((0, 4)), np.array([[1, 2, 1, 1]]), labels=np.array([0, 0, 1, 1]))
>>> vertical = VerticalBlock(block, condition_table([(0, 1, 1), (0, 2, 2)]), classes=2)
>>> vertical.count(pack_antecedents([[0], [1], []])).tolist()
[[1, 2], [1, 0], [2, 2]]
>>> vertical.first_matches(pack_antecedents([[1], []])).rules.tolist()
[[1], [0], [1], [1]]
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.bitsets import (
    ANY_LABEL,
    CODE_PADDING,
    Antecedents,
    ConditionBitsets,
    ConditionTable,
    FirstMatches,
    add_weights,
    count_antecedents,
    fill_bitsets,
    find_first_matches,
)
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints, Longs

NO_RULE = -1
NO_CONDITION = -1
"""It pads the shorter rows of a matrix of antecedents."""
_MAX_PIECE_ROWS = 1 << 15  # the bitsets of a few hundred conditions then stay in a core's cache


def condition_table(conditions: Sequence[tuple[Any, ...]]) -> ConditionTable:
    """Return conditions in the kernels' form. Each is (feature, low, high), and perhaps members."""
    ranges = [condition[:3] for condition in conditions]
    features, lows, highs = np.array(ranges, np.int32).reshape(-1, 3).T.copy()
    sets = pack_antecedents([one[3] if len(one) > 3 else () for one in conditions])
    return ConditionTable(features, lows, highs, *sets)


def select_conditions(conditions: ConditionTable, is_kept: NDArray[np.bool_]) -> ConditionTable:
    """Return the conditions for which a mask is true."""
    sizes = np.diff(conditions.member_offsets)
    return ConditionTable(
        conditions.features[is_kept],
        conditions.lows[is_kept],
        conditions.highs[is_kept],
        offsets_of(sizes[is_kept]).astype(np.int32),
        conditions.members[is_kept.repeat(sizes)],
    )


def pack_antecedents(antecedents: Sequence[Sequence[int]] | Ints) -> Antecedents:
    """Return lists of condition ids, or a matrix padded with NO_CONDITION, in the kernels' form."""
    if isinstance(antecedents, np.ndarray):
        is_condition = antecedents != NO_CONDITION
        offsets = offsets_of(is_condition.sum(axis=1))
        return Antecedents(offsets.astype(np.int32), antecedents[is_condition])
    offsets = offsets_of([len(antecedent) for antecedent in antecedents])
    conditions = np.fromiter(chain.from_iterable(antecedents), np.int32)
    return Antecedents(offsets.astype(np.int32), conditions)


def pack_unpadded(matrix: Ints) -> Antecedents:
    """Do as `pack_antecedents`, without a copy, for a matrix that has no padding."""
    offsets = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
    return Antecedents(offsets, matrix.ravel())


class RuleMatches(NamedTuple):
    """The result of passing rows down a list of rules."""

    rules: Ints
    """A matrix with the first rules that match each row, padded with NO_RULE."""
    covered: Ints
    """How many rows each rule got."""


class VerticalBlock:
    """The bitsets of an encoded block, whose rows must be sorted by class.

    With `classes=1` the labels are ignored, and the rows may be in any order.
    """

    def __init__(self, block: Block, conditions: ConditionTable, classes: int = 1) -> None:
        if classes > 1:
            class_sizes = np.bincount(block.labels, minlength=classes)
        else:
            class_sizes = np.array([block.size])
        class_rows = offsets_of(class_sizes)
        class_words = offsets_of((class_sizes + 63) // 64)
        self.size = block.size
        self.classes = classes
        self.condition_count = len(conditions.features)
        self._words = int(class_words[-1])
        bits = np.empty((self.condition_count, self._words), np.int64)
        self._bitsets = ConditionBitsets(bits, self._words, class_words, class_rows)
        codes = np.empty(block.codes.size + CODE_PADDING, np.int32)
        codes[:-CODE_PADDING].reshape(block.codes.shape)[:] = block.codes
        fill_bitsets(codes, conditions, self._bitsets)
        # Each class starts at a new word, which moves its rows' bits along.
        class_shifts = 64 * class_words[:-1] - class_rows[:-1]
        self._row_bits = np.arange(block.size) + np.repeat(class_shifts, class_sizes)
        self.all_rows = self.bitset(slice(None))

    @property
    def bitsets(self) -> ConditionBitsets:
        """The bitsets of the conditions, for a kernel to read."""
        return self._bitsets

    def bitset(self, rows: NDArray[Any] | slice) -> Longs:
        """Return the bitset of the rows that a mask, some positions or a slice select."""
        flags = np.zeros(64 * self._words, bool)
        flags[self._row_bits[rows]] = True
        return np.packbits(flags, bitorder="little").view(np.int64)

    def without_matches(self, among: Longs, antecedent: list[int]) -> Longs:
        """Return the bitset of the rows of `among` that an antecedent does not match."""
        matched = np.bitwise_and.reduce(self._bitsets.bits[antecedent])
        return np.asarray(among & ~matched)

    def count(self, antecedents: Antecedents, among: Longs | None = None) -> Ints:
        """Return a matrix of the rows of each class that each antecedent matches.

        If the bitset `among` is given, only its rows are counted.
        """
        max_length = int(np.diff(antecedents.offsets).max(initial=1))
        prefixes = np.empty((max_length, self._words), np.int64)
        prefixes[0] = self.all_rows if among is None else among
        counts = np.empty((len(antecedents.offsets) - 1, self.classes), np.int32)
        count_antecedents(self._bitsets, antecedents, prefixes, counts)
        return counts

    def first_matches(
        self,
        antecedents: Antecedents,
        labels: Ints | None = None,
        depth: int = 1,
        among: Longs | None = None,
    ) -> RuleMatches:
        """Return the first `depth` rules that match each row, or each row of the bitset `among`.

        With `labels`, a rule matches only rows of its own label, unless that is ANY_LABEL.
        """
        rules = len(antecedents.offsets) - 1
        if labels is None:
            labels = np.full(rules, ANY_LABEL, np.int32)
        matches = FirstMatches(
            depth,
            open_rows=(self.all_rows if among is None else among).copy(),
            filled=np.zeros(64 * self._words, np.int32),
            rules=np.full((64 * self._words, depth), NO_RULE, np.int32),
            covered=np.zeros(rules, np.int32),
        )
        buffer = np.empty(self._words, np.int64)
        find_first_matches(self._bitsets, antecedents, labels, matches, buffer)
        return RuleMatches(matches.rules[self._row_bits], matches.covered)

    def sum_weights(self, antecedents: Antecedents, weights: Floats) -> Floats:
        """Return a matrix of rows by classes: the summed weights of the rules that match each."""
        scores = np.zeros((weights.shape[1], 64 * self._words))
        buffer = np.empty(self._words, np.int64)
        weights = np.ascontiguousarray(weights)
        add_weights(self._bitsets, antecedents, weights, self.all_rows, buffer, scores)
        return scores.take(self._row_bits, axis=1).T


def vertical_pieces(
    block: Block, conditions: ConditionTable, classes: int, memory_bytes: int
) -> Iterator[tuple[Block, VerticalBlock]]:
    """Yield a block in even pieces whose bitsets fit in memory, each in both layouts."""
    row_bytes = len(conditions.features) // 8 + 4 * len(block.codes) + 8 * classes + 64
    max_rows = max(64, min(_MAX_PIECE_ROWS, memory_bytes // 4 // row_bytes))
    pieces = math.ceil(block.size / max_rows)
    piece_rows = math.ceil(block.size / pieces)
    for start in range(0, block.size, piece_rows):
        piece = block.slice(start, start + piece_rows)
        yield piece, VerticalBlock(piece, conditions, classes)
