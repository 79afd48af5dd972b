"""Choosing the items that a learner may put in its rules, from how often each code occurs."""

from collections.abc import Iterator

import numpy as np

from mrtool.classifier.data.item_space import items_of
from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.data.schema import Feature
from mrtool.classifier.kernels.bitsets import Items
from mrtool.jit import Longs
from mrtool.readers.sniff.roles import listed

MOST_VALUES = 250
MOST_CUTS = 50


def equalities(lines: Lines, min_count: int) -> Items:
    """The thesis's items: each value or interval that enough rows have.

    A numeric column with no cut is one interval, which says nothing, and gives no item.
    """
    return items_of(
        [
            (column, code, code)
            for column, (feature, counts) in enumerate(
                zip(lines.heading.features, lines.code_counts, strict=True)
            )
            if feature.values is not None or feature.cuts
            for code in _in_order(feature, np.flatnonzero(counts[1:] >= min_count) + 1)
        ]
    )


def tests(lines: Lines, min_count: int) -> tuple[Items, list[str]]:
    """Common values, each side of each cut, and being missing, with notes on what was left out."""
    found, notes = [], []
    for column, (feature, counts) in enumerate(
        zip(lines.heading.features, lines.code_counts, strict=True)
    ):
        if feature.values is None:
            ranges = list(_sides(counts))
            if len(feature.cuts) > MOST_CUTS:
                used = f"{len(ranges) // 2} of the {len(feature.cuts):,}"
                notes.append(f"Used only {used} cuts of {feature.name}")
        else:
            codes = _in_order(feature, np.flatnonzero(counts[1:] >= min_count) + 1)
            if len(codes) > MOST_VALUES:
                notes.append(f"Used only the {MOST_VALUES} commonest values of {feature.name}")
                codes = sorted(codes, key=lambda code: -counts[code])[:MOST_VALUES]
            ranges = [(code, code) for code in codes]
        found += [(column, *one) for one in [(0, 0), *ranges] if _divides(counts, *one, min_count)]
    items = items_of(found)
    return items, notes + unused_columns(lines, items)


def unused_columns(lines: Lines, items: Items) -> list[str]:
    """Notes on the columns that give no item, unless it is being missing."""
    used = set(items.columns[items.highs > 0].tolist())
    idle = [one for column, one in enumerate(lines.heading.features) if column not in used]
    uncut = [one.name for one in idle if one.values is None and not one.cuts]
    causes = {
        "no cut tells the classes apart": uncut,
        "the values are too rare, or all alike": [
            one.name for one in idle if one.name not in uncut
        ],
    }
    return [f"Did not use {listed(names)}: {cause}" for cause, names in causes.items() if names]


def _in_order(feature: Feature, codes: Longs) -> list[int]:
    """Ties between rules go by this order, so it must not depend on how values were numbered."""
    values = feature.values
    return sorted(codes.tolist(), key=lambda code: values[code - 1] if values else code)


def _sides(counts: Longs) -> Iterator[tuple[int, int]]:
    """Of too many cuts, half of those taken are spread over the rows, and half over the cuts."""
    last_code, shares = len(counts) - 1, np.linspace(0, 1, MOST_CUTS // 2)
    codes = np.arange(1, last_code)
    if len(codes) > MOST_CUTS:
        below = np.cumsum(counts[1:-1])
        by_rows, by_cuts = np.searchsorted(below, shares * below[-1]), shares * (len(codes) - 1)
        codes = codes[np.union1d(by_rows, by_cuts.astype(np.int64))]
    for code in codes.tolist():
        yield from ((1, code), (code + 1, last_code))


def _divides(counts: Longs, low: int, high: int, min_count: int) -> bool:
    return bool(min_count <= counts[low : high + 1].sum() < counts.sum())
