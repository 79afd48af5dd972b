"""Bins: the groups of a feature's codes that no condition tells apart, numbered within a byte.

Bin 0 is a missing cell. Then come a numeric feature's intervals upwards, or a nominal feature's
values in the order of their text, so that ties do not depend on how the values are numbered. The
last bin has every code that is too rare to be tested.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import MISSING_CODE, Feature
from mrtool.classifier.kernels.bitsets import CODE_PADDING
from mrtool.classifier.kernels.rule_growing import MAX_MEMBERS, UNUSED, BinnedRows
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Bytes, Ints

MIN_VALUE_ROWS = 10
"""A value with fewer rows may be one person's name. A small table asks for 1% of its rows."""
_ROWS_PER_VALUE_ROW = 100


class FeatureBins(NamedTuple):
    """One feature's bins. Bin b has the codes from `lows[b]` to `highs[b]`."""

    lows: list[int]
    highs: list[int]
    bin_of_code: Bytes
    max_members: int
    """The most values in a set, or 0 if the feature is numeric."""


class Binning:
    """The bins of all features, under which every single condition has `min_rows` rows."""

    def __init__(self, rows: EncodedRows, min_rows: int) -> None:
        value_rows = max(min_rows, min(MIN_VALUE_ROWS, rows.size // _ROWS_PER_VALUE_ROW))
        conditions, self.notes = split_conditions(rows, min_rows, value_rows)
        self._features = []
        for position, feature in enumerate(rows.schema.features):
            is_own = conditions.features == position
            lows, highs = conditions.lows[is_own], conditions.highs[is_own]
            self._features.append(_feature_bins(feature, lows, highs))

    def binned(self, block: Block, training_rows: int) -> BinnedRows:
        """Return encoded rows in the kernels' form. The first `training_rows` are learnt from."""
        bins = np.zeros(block.codes.size + CODE_PADDING, np.uint8)
        matrix = bins[:-CODE_PADDING].reshape(block.codes.shape)
        for position, feature in enumerate(self._features):
            matrix[position] = feature.bin_of_code.take(block.codes[position])
        return BinnedRows(
            bins,
            block.labels,
            training_rows,
            bin_counts=np.array([len(one.lows) for one in self._features], np.int32),
            max_members=np.array([one.max_members for one in self._features], np.int32),
        )

    def condition(self, record: list[int]) -> FeatureCondition:
        """Return a condition that the kernel wrote, with codes in place of bins."""
        position, low, high, *others = record
        bins = self._features[position]
        if others[0] == UNUSED:
            return FeatureCondition(position, bins.lows[low], bins.highs[high])
        codes = (bins.lows[member] for member in [low, *others] if member != UNUSED)
        return FeatureCondition.one_of(position, codes)


def _feature_bins(feature: Feature, lows: Ints, highs: Ints) -> FeatureBins:
    """Return the bins that the ranges of a feature's conditions make."""
    is_value = lows != MISSING_CODE
    if feature.is_numeric:
        cuts = sorted(set(highs[is_value].tolist()) & set((lows - 1).tolist()))
        bin_lows = [MISSING_CODE, 1, *(cut + 1 for cut in cuts)]
        bin_highs = [MISSING_CODE, *cuts, feature.last_code]
        max_members = 0
    else:
        bin_lows = bin_highs = [MISSING_CODE, *lows[is_value].tolist()]
        max_members = max(1, min(MAX_MEMBERS, len(lows) - 1))  # a set of all would say nothing
    bin_of_code = np.full(feature.last_code + 1, len(bin_lows), np.uint8)
    for number in range(1 if is_value.all() else 0, len(bin_lows)):
        bin_of_code[bin_lows[number] : bin_highs[number] + 1] = number
    return FeatureBins(bin_lows, bin_highs, bin_of_code, max_members)
