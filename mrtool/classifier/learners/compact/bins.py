"""Bins: the groups of a feature's codes that no condition tells apart, numbered within a byte."""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.kernels.antecedents import BINS, MISSING_BIN
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Bytes, Ints, Longs

MAX_MEMBERS = 8
"""The most values in a set."""
FEW_VALUES = 32
MIN_VALUE_ROWS = 5
"""Of more than FEW_VALUES values, one with fewer rows than this may be a name, and is not used."""


class FeatureBins(NamedTuple):
    """The codes of a feature that conditions tell apart. Bin 0 is the missing code.

    A nominal feature has a bin for each usable value, in the order of their text, and one more for
    all others. A numeric feature has one for each run of intervals between usable cut points.
    """

    feature: int
    max_members: int
    """The most values in a set, or 0 if the feature is numeric."""
    last_code: int
    codes: Longs
    """For each bin, its code, or the highest of its codes."""

    def bins_of(self, codes: Ints) -> Bytes:
        """Return the bin of each code."""
        if not self.max_members:
            return np.searchsorted(self.codes, codes).astype(np.uint8)
        lookup = np.full(self.last_code + 1, len(self.codes), np.uint8)
        lookup[self.codes] = np.arange(len(self.codes))
        return lookup[codes]

    def condition(self, allowed: Bytes) -> FeatureCondition:
        """Return the condition that allows just some bins."""
        bins = np.flatnonzero(allowed)
        if not self.max_members and bins[0] != MISSING_BIN:
            low, high = self.codes[bins[0] - 1] + 1, self.codes[bins[-1]]
            return FeatureCondition(self.feature, int(low), int(high))
        return FeatureCondition.one_of(self.feature, self.codes[bins].tolist())


def choose_bins(rows: EncodedRows) -> tuple[list[FeatureBins], list[str]]:
    """Return the bins of each feature that a rule can use, and notes on what was left out."""
    conditions, notes = split_conditions(rows, 2)
    starts = np.searchsorted(conditions.features, np.arange(len(rows.schema.features) + 1))
    chosen = []
    for at, (feature, counts) in enumerate(
        zip(rows.schema.features, rows.code_counts, strict=True)
    ):
        lows, highs = (codes[starts[at] : starts[at + 1]] for codes in conditions[1:3])
        if not len(lows):
            continue
        if feature.values is None:
            codes = sorted({*highs.tolist(), *(lows - 1).tolist(), feature.last_code} - {-1, 0})
            max_members = 0
        else:
            values = feature.values
            min_rows = MIN_VALUE_ROWS if np.count_nonzero(counts) > FEW_VALUES else 1
            named = {code for code in lows.tolist() if code and counts[code] >= min_rows}
            codes = sorted(named, key=lambda code: values[code - 1])
            # A set of every value would look as if it said nothing.
            max_members = min(MAX_MEMBERS, max(1, int(np.count_nonzero(counts)) - 1))
        assert len(codes) <= BINS - 2
        with_missing = np.array([MISSING_CODE, *codes])
        chosen.append(FeatureBins(at, max_members, feature.last_code, with_missing))
    return chosen, notes
