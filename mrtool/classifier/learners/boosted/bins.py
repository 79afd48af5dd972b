"""Bins: the groups of a feature's codes that no condition tells apart, numbered within a byte.

Bin 0 is a missing cell. Then come a numeric feature's intervals upwards, or a nominal feature's
values from the commonest down, and then by their text, so that ties do not depend on how the values
are numbered. The last bin has every code that is not to be tested. If a feature has more values
than a byte holds, the kernels see it as several features, each with some of the values.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import MISSING_CODE, Feature
from mrtool.classifier.kernels.bitsets import CODE_PADDING
from mrtool.classifier.kernels.rule_growing import MAX_MEMBERS, UNUSED, BoostingRows
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Bytes, Ints, Longs

MAX_CUTS = 250
VALUES_PER_BYTE = 250
MAX_EXTRA_BYTES = 16
"""How many more bytes a row may take. The features with too many values share them equally."""
MIN_VALUE_ROWS = 10
"""A value with fewer rows may be one person's name. A small table asks for 1% of its rows."""
_ROWS_PER_VALUE_ROW = 100


class ByteBins(NamedTuple):
    """One feature as the kernels see it. Bin b has the codes from `lows[b]` to `highs[b]`."""

    position: int
    """That of the feature in the schema."""
    lows: list[int]
    highs: list[int]
    max_members: int
    """The most values in a set, or 0 if the feature is numeric."""
    tests_missing: bool

    def bin_of_code(self, last_code: int) -> Bytes:
        """Return the bin of each code."""
        bins = np.full(last_code + 1, len(self.lows), np.uint8)
        for number in range(0 if self.tests_missing else 1, len(self.lows)):
            bins[self.lows[number] : self.highs[number] + 1] = number
        return bins


class Binning:
    """The bins of all features, under which every single condition has `min_rows` rows."""

    def __init__(self, rows: EncodedRows, min_rows: int) -> None:
        value_rows = max(min_rows, min(MIN_VALUE_ROWS, rows.size // _ROWS_PER_VALUE_ROW))
        features, code_counts = rows.schema.features, rows.code_counts
        crowded = sum(
            not feature.is_numeric and np.count_nonzero(counts[1:] >= value_rows) > VALUES_PER_BYTE
            for feature, counts in zip(features, code_counts, strict=True)
        )
        max_values = VALUES_PER_BYTE * (1 + MAX_EXTRA_BYTES // max(1, int(crowded)))
        conditions, self.notes = split_conditions(
            rows, min_rows, value_rows, max_values=max_values, max_cuts=MAX_CUTS
        )
        offsets = np.searchsorted(conditions.features, np.arange(len(features) + 1))
        self._features: list[ByteBins] = []
        for position, feature in enumerate(features):
            own = slice(offsets[position], offsets[position + 1])
            lows, highs = conditions.lows[own], conditions.highs[own]
            if feature.is_numeric:
                self._features.append(_interval_bins(position, feature, lows, highs))
            else:
                self._features += _value_bins(position, lows, code_counts[position])
        self._tables = [one.bin_of_code(features[one.position].last_code) for one in self._features]

    def binned(self, block: Block, training_rows: int) -> BoostingRows:
        """Return encoded rows in the kernels' form. The first `training_rows` are learnt from."""
        bins = np.zeros(len(self._features) * block.size + CODE_PADDING, np.uint8)
        matrix = bins[:-CODE_PADDING].reshape(len(self._features), block.size)
        for column, feature, table in zip(matrix, self._features, self._tables, strict=True):
            column[:] = table.take(block.codes[feature.position])
        return BoostingRows(
            bins,
            block.labels,
            training_rows,
            bin_counts=np.array([len(one.lows) for one in self._features], np.int32),
            max_members=np.array([one.max_members for one in self._features], np.int32),
        )

    def condition(self, record: list[int]) -> FeatureCondition:
        """Return a condition that the kernel wrote, with codes in place of bins."""
        number, low, high, *others = record
        bins = self._features[number]
        if others[0] == UNUSED:
            return FeatureCondition(bins.position, bins.lows[low], bins.highs[high])
        codes = (bins.lows[member] for member in [low, *others] if member != UNUSED)
        return FeatureCondition.one_of(bins.position, codes)


def _interval_bins(position: int, feature: Feature, lows: Ints, highs: Ints) -> ByteBins:
    """Return the bins between the cut points that have a condition on each side."""
    is_value = lows != MISSING_CODE
    cuts = sorted(set(highs[is_value].tolist()) & set((lows - 1).tolist()))
    return ByteBins(
        position,
        lows=[MISSING_CODE, 1, *(cut + 1 for cut in cuts)],
        highs=[MISSING_CODE, *cuts, feature.last_code],
        max_members=0,
        tests_missing=not is_value.all(),
    )


def _value_bins(position: int, codes: Ints, counts: Longs) -> list[ByteBins]:
    """Return bins for the codes that have a condition, VALUES_PER_BYTE at a time."""
    values = codes[codes != MISSING_CODE]
    values = values[np.argsort(-counts[values], kind="stable")]
    max_members = max(1, min(MAX_MEMBERS, len(codes) - 1))  # a set of all would say nothing
    parts = []
    for start in range(0, max(1, len(values)), VALUES_PER_BYTE):
        bins = [MISSING_CODE, *values[start : start + VALUES_PER_BYTE].tolist()]
        tests_missing = start == 0 and len(values) < len(codes)
        parts.append(ByteBins(position, bins, bins, max_members, tests_missing))
    return parts
