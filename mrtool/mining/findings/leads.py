"""Leads: the rules that meet the standard, of which the best of each family leads a finding."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, batch_of, from_lists, offsets_of
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.findings.counting import NO_ITEM
from mrtool.mining.kernels.pairs import Pairs


class Leads(NamedTuple):
    """Rules as columns. Each side is a matrix of name indexes, filled up with `NO_ITEM`."""

    antecedent: Ints
    consequent: Ints
    counts: Longs
    antecedent_counts: Longs
    consequent_counts: Longs
    expected: Floats
    surprises: Floats

    @classmethod
    def from_ties(cls, ties: Pairs, item_counts: Longs, *, is_reversed: bool = False) -> "Leads":
        """Return each tie as the more confident of its two rules, or else as the other."""
        # An item that is often bought alone may be the rarer only in the other baskets.
        is_swapped = (item_counts[ties.rarer] > item_counts[ties.commoner]) != is_reversed
        left = np.where(is_swapped, ties.commoner, ties.rarer)
        right = np.where(is_swapped, ties.rarer, ties.commoner)
        sides = (left[:, None], right[:, None])
        counts = (ties.counts, item_counts[left], item_counts[right])
        return cls(*sides, *counts, ties.expected, ties.surprises)

    @classmethod
    def concatenate(cls, pieces: list["Leads"]) -> "Leads":
        """Return the leads of some pieces, one after another."""
        antecedents, consequents, *numbers = zip(*pieces, strict=True)
        return cls(
            stack_padded(antecedents), stack_padded(consequents), *map(np.concatenate, numbers)
        )

    @property
    def items(self) -> Ints:
        """Return both sides together."""
        return np.hstack([self.antecedent, self.consequent])

    def select(self, selection: np.ndarray) -> "Leads":
        """Return the leads at some positions, or those for which a mask is true."""
        return Leads(*(column[selection] for column in self))

    def best_first(self) -> "Leads":
        """Return the leads by falling surprise. Equal ones keep their order."""
        return self.select(np.argsort(-self.surprises, kind="stable"))

    def to_batch(self) -> pa.RecordBatch:
        """Return a batch of rules, with `expected` and `surprise`."""
        return batch_of(
            antecedent=_as_lists(self.antecedent),
            consequent=_as_lists(self.consequent),
            count=self.counts,
            antecedent_count=self.antecedent_counts,
            consequent_count=self.consequent_counts,
            expected=self.expected,
            surprise=self.surprises,
        )


def are_confident(counts: Longs, antecedent_counts: Longs, confidence: Fraction) -> np.ndarray:
    """Return whether each rule meets a threshold. Python's integers keep that exact."""
    scaled_counts = counts.astype(object) * confidence.denominator
    return np.asarray(scaled_counts >= antecedent_counts.astype(object) * confidence.numerator)


def stack_padded(matrices: tuple[Ints, ...]) -> Ints:
    """Return the rows of matrices of any widths, filled up with `NO_ITEM`."""
    starts = offsets_of([len(matrix) for matrix in matrices])
    stacked = np.full((starts[-1], max(one.shape[1] for one in matrices)), NO_ITEM, np.int32)
    for start, matrix in zip(starts, matrices, strict=False):
        stacked[start : start + len(matrix), : matrix.shape[1]] = matrix
    return stacked


def _as_lists(matrix: Ints) -> Array:
    is_item = matrix != NO_ITEM
    return from_lists(offsets_of(is_item.sum(axis=1)).astype(np.int32), matrix[is_item])
