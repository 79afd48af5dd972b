"""Choosing the conditions that a learner may put in its rules, from how often each code occurs.

Conditions come sorted by feature. Ties between rules are broken by the order of their conditions,
so that order never depends on how a feature's values happen to be numbered.
"""

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.schema import MISSING_CODE, Feature
from mrtool.classifier.data.vertical import condition_table
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.jit import Longs
from mrtool.readers.sniff.roles import join_names

MAX_VALUES = 250
MAX_CUTS = 50


def equality_conditions(rows: EncodedRows, min_count: int) -> ConditionTable:
    """Return the thesis's items: a condition for each value or interval that `min_count` rows have.

    A missing cell gives none. Nor does a numeric feature with no cut point, whose one interval
    says nothing.
    """
    conditions = []
    code_counts = rows.code_counts
    for position, feature in enumerate(rows.schema.features):
        if feature.is_numeric and not feature.cuts:
            continue
        for code in _frequent_codes(feature, code_counts[position], min_count):
            conditions.append((position, code, code))
    return condition_table(conditions)


def split_conditions(
    rows: EncodedRows,
    min_count: int,
    min_value_count: int = 0,
    *,
    max_values: int = MAX_VALUES,
    max_cuts: int = MAX_CUTS,
) -> tuple[ConditionTable, list[str]]:
    """Return conditions like the splits of a decision tree, and notes on what was left out.

    They test for a missing cell, for one of the `max_values` commonest values, or for either side
    of one of `max_cuts` cut points. Each is met by at least `min_count` rows, and not by all. A
    nominal value also needs `min_value_count` rows.
    """
    conditions = []
    notes = []
    code_counts = rows.code_counts
    for position, feature in enumerate(rows.schema.features):
        counts = code_counts[position]
        ranges = [(MISSING_CODE, MISSING_CODE)]
        if feature.is_numeric:
            codes = _codes_below_cuts(counts, max_cuts)
            if len(feature.cuts) > max_cuts:
                share = f"{len(codes)} of the {len(feature.cuts):,}"
                notes.append(f"Used only {share} cuts of {feature.name}")
            for code in codes:
                ranges += [(1, code), (code + 1, feature.last_code)]
        else:
            codes = _frequent_codes(feature, counts, max(min_count, min_value_count))
            if len(codes) > max_values:
                notes.append(f"Used only the {max_values:,} commonest values of {feature.name}")
                codes = sorted(codes, key=lambda code: -counts[code])[:max_values]
            ranges += [(code, code) for code in codes]
        rows_below = [0, *np.cumsum(counts).tolist()]
        for low, high in ranges:
            if min_count <= rows_below[high + 1] - rows_below[low] < rows_below[-1]:
                conditions.append((position, low, high))
    table = condition_table(conditions)
    return table, notes + unused_feature_notes(rows, table)


def unused_feature_notes(rows: EncodedRows, conditions: ConditionTable) -> list[str]:
    """Return notes that name the features with no condition, other than that of being missing."""
    used = set(conditions.features[conditions.highs != MISSING_CODE].tolist())
    unused = [feature for at, feature in enumerate(rows.schema.features) if at not in used]
    uncut = [feature.name for feature in unused if feature.is_numeric and not feature.cuts]
    others = [feature.name for feature in unused if feature.name not in uncut]
    notes = []
    if uncut:
        notes.append(f"Did not use {join_names(uncut)}: no cut tells the classes apart")
    if others:
        notes.append(f"Did not use {join_names(others)}: the values are too rare, or all alike")
    return notes


def _frequent_codes(feature: Feature, counts: Longs, min_count: int) -> list[int]:
    """Return the codes that `min_count` rows have: values by their text, and intervals upwards."""
    codes: list[int] = (np.flatnonzero(counts[1:] >= min_count) + 1).tolist()
    values = feature.values
    return sorted(codes, key=lambda code: values[code - 1]) if values else codes


def _codes_below_cuts(counts: Longs, max_cuts: int) -> list[int]:
    """Return the code of the interval just below each cut point that is to be used.

    Of more than `max_cuts`, half of those chosen are spread evenly over the rows, and half over the
    cut points. The halves may overlap.
    """
    last_code = len(counts) - 1
    codes = np.arange(1, last_code)
    if len(codes) > max_cuts:
        shares = np.linspace(0, 1, max_cuts // 2)
        rows_below = np.cumsum(counts[1:-1])
        over_rows = np.searchsorted(rows_below, shares * rows_below[-1])
        over_cuts = (shares * (len(codes) - 1)).astype(np.int64)
        codes = codes[np.union1d(over_rows, over_cuts)]
    return list(codes.tolist())
