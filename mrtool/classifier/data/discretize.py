"""Cut points for numeric features: by Fayyad-Irani MDL discretization, and at quantiles.

Fayyad and Irani cut an interval where the class entropy of its two sides is least, keep the cut if
it passes their minimum description length (MDL) criterion, and do the same on each side. The thesis
cuts midway between two values. Otherwise a cut moves to the roundest number in its *slack*, which
is the range of cuts that the rows cannot tell from it.

>>> from mrtool.classifier.data.rows import Block, InMemoryRows
>>> from mrtool.classifier.data.schema import Feature
>>> ages, labels = np.array([[21.0, 25, 28, 29, 36, 44, 52, 60]]), np.repeat(np.int32([0, 1]), 4)
>>> rows = InMemoryRows(Block(ages, np.empty((0, 8)), labels), memory_bytes=1 << 20)
>>> cuts = find_cuts(rows, FeatureSchema((Feature("age", None),), "buys", ("no", "yes")))
>>> cuts.midpoints, cuts.mdl
([[32.5]], [[30.0]])

Both methods read the stream of `sorted_values`. The recursion goes breadth first: one pass over the
stream finds the best cut of every open interval of every column. In this module a column is a
position among the numeric features.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.round_cuts import midpoint, roundest_number, roundest_time
from mrtool.classifier.data.rows import TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.data.sorted_values import EntryStream, read_entries, summarize_columns
from mrtool.classifier.kernels.discretize import (
    BestCuts,
    IntervalScans,
    SlackScans,
    scan_cuts,
    scan_slack,
)
from mrtool.dataset.plan import Kind
from mrtool.engine.arrays import batch_of, offsets_of
from mrtool.jit import Floats, Longs

QUANTILES = 16
_SLACK_NATS = 3.5
"""An MDL cut may lose this much log likelihood, about a 95% interval for a change point."""
_PSEUDO_ROWS = 0.1  # so few that a side with a single class never takes in a row of another
_UNITS_PER_NAT = 1000  # sums of whole units do not depend on how the stream is split
_QUANTILE_SLACK = 0.25
"""A quantile may pass this share of the rows between two quantiles, or of those on either side."""
MAX_FINE_QUANTILES = 128
_ROWS_PER_FINE_QUANTILE = 100
_FINE_QUANTILE_SLACK = 0.5
"""Fine quantiles are as many as a column's rows allow. Each may move halfway to the next."""
_MDL, _QUANTILE, _FINE_QUANTILE = range(3)
_MAX_PLAIN_NUMBER = 100  # a cut between two whole numbers up to this is round enough
_HOUR_SECONDS = 3600


class CutPoints(NamedTuple):
    """Four choices of ascending cut points for each numeric feature."""

    midpoints: list[list[float]]
    """Fayyad and Irani's, as the thesis has them. The others are rounded."""
    mdl: list[list[float]]
    mdl_and_quantiles: list[list[float]]
    mdl_and_fine_quantiles: list[list[float]]
    """It has the quantiles only if they were asked for, as they take time to round."""


class _Gaps(NamedTuple):
    """Places to cut: in each of `columns`, between two values that are neighbours."""

    columns: NDArray[Any]
    below: Floats
    above: Floats
    low: Floats
    high: Floats
    """The slack of a cut is from `low` up to, but not including, `high`."""


def find_cuts(rows: TrainingRows, schema: FeatureSchema, *, fine: bool = False) -> CutPoints:
    """Return the cut points of each numeric feature, from rows that are not yet encoded."""
    kinds = list(map(schema.kind_of, schema.numeric))
    if not kinds:
        return CutPoints([], [], [], [])
    records = summarize_columns(rows, partial(_cut_batches, len(kinds), len(schema.classes), fine))
    choices: list[list[list[float]]] = [[[] for _ in kinds] for _ in CutPoints._fields]
    found = CutPoints(*choices)
    for column, below, above, low, high, half_span, method in records:
        middle = midpoint(below, above)
        if kinds[column] != Kind.NUMBER:
            cut = roundest_time(low, high, middle, whole_minutes=2 * half_span > _HOUR_SECONDS)
            middle = roundest_time(below, above, below / 2 + above / 2)
        elif below.is_integer() and above == below + 1 and abs(above) <= _MAX_PLAIN_NUMBER:
            cut = below
        else:
            cut = roundest_number(low, high, middle)
        if method != _FINE_QUANTILE:
            found.mdl_and_quantiles[column].append(cut)
        if method != _QUANTILE:
            found.mdl_and_fine_quantiles[column].append(cut)
        if method == _MDL:
            found.midpoints[column].append(middle)
            found.mdl[column].append(cut)
    return CutPoints(*([sorted(set(cuts)) for cuts in choice] for choice in found))


def _cut_batches(
    columns: int, classes: int, fine: bool, stream: EntryStream
) -> Iterator[pa.RecordBatch]:
    """Yield the gaps that each method cuts, each with the span of its column's values."""
    class_counts = np.zeros((columns, classes), np.int64)
    entry_counts = np.zeros(columns, np.int64)
    for entry_columns, entries in read_entries(stream):
        cells = entry_columns * classes + entries.labels
        rows = np.bincount(cells, weights=entries.counts, minlength=class_counts.size)
        class_counts += rows.astype(np.int64).reshape(columns, classes)
        entry_counts += np.bincount(entry_columns, minlength=columns)
    row_offsets = offsets_of(class_counts.sum(axis=1))
    least, greatest = _values_at(stream, np.array([row_offsets[:-1], row_offsets[1:] - 1]))
    methods = {
        _MDL: _mdl_gaps(stream, class_counts, entry_counts),
        _QUANTILE: _quantile_gaps(
            stream, row_offsets, np.full(columns, QUANTILES), _QUANTILE_SLACK
        ),
    }
    if fine:
        parts = (np.diff(row_offsets) // _ROWS_PER_FINE_QUANTILE).clip(
            QUANTILES, MAX_FINE_QUANTILES
        )
        methods[_FINE_QUANTILE] = _quantile_gaps(stream, row_offsets, parts, _FINE_QUANTILE_SLACK)
    for method, gaps in methods.items():
        if len(gaps.columns):
            half_spans = greatest[gaps.columns] / 2 - least[gaps.columns] / 2
            flags = np.full(len(gaps.columns), method)
            yield batch_of(**gaps._asdict(), half_span=half_spans, method=flags)


def _mdl_gaps(stream: EntryStream, class_counts: Longs, entry_counts: Longs) -> _Gaps:
    """Return Fayyad and Irani's cuts. The arguments have a row for each column."""
    leaves = _mdl_intervals(stream, class_counts, entry_counts)
    left = np.flatnonzero(leaves.columns[:-1] == leaves.columns[1:])
    right = left + 1
    # A row that a moving cut passes gets the class shares of the other side.
    smoothed = leaves.class_counts + _PSEUDO_ROWS
    log_shares = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    gains = np.rint(_UNITS_PER_NAT * (log_shares[left] - log_shares[right])).astype(np.int64)
    scans = SlackScans(
        starts=leaves.starts[left],
        positions=leaves.starts[right],
        ends=leaves.ends[right],
        gains=gains,
        losses=(gains * leaves.class_counts[left]).sum(axis=1),
        last_values=np.full(len(left), -np.inf),
        low=np.empty(len(left)),
        high=np.empty(len(left)),
    )
    for _, entries in read_entries(stream):
        scan_slack(entries, scans, gains.shape[1], round(_SLACK_NATS * _UNITS_PER_NAT))
    row_offsets = offsets_of(leaves.class_counts.sum(axis=1))[right]
    below, above = _values_at(stream, np.array([row_offsets - 1, row_offsets]))
    return _Gaps(leaves.columns[left], below, above, scans.low, scans.high)


class _Intervals(NamedTuple):
    """Ranges of positions in the stream, each within one column."""

    columns: Longs
    starts: Longs
    ends: Longs
    class_counts: Longs

    def take(self, selection: NDArray[Any]) -> "_Intervals":
        return _Intervals(*(field[selection] for field in self))

    @classmethod
    def concatenate(cls, parts: list["_Intervals"]) -> "_Intervals":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _mdl_intervals(stream: EntryStream, class_counts: Longs, entry_counts: Longs) -> _Intervals:
    """Return the intervals that the recursion ends with, in order. It starts with whole columns."""
    bounds = offsets_of(entry_counts)
    level = _Intervals(np.arange(len(entry_counts)), bounds[:-1], bounds[1:], class_counts)
    leaves = []
    while (is_mixed := np.count_nonzero(level.class_counts, axis=1) > 1).any():
        mixed = level.take(is_mixed)
        best = _best_cuts(stream, mixed.starts, mixed.ends, mixed.class_counts)
        accepted = _passes_mdl(mixed.class_counts, best.left_counts)
        leaves += [level.take(~is_mixed), mixed.take(~accepted)]
        left = mixed._replace(ends=best.positions, class_counts=best.left_counts)
        right = mixed._replace(
            starts=best.positions, class_counts=mixed.class_counts - best.left_counts
        )
        level = _Intervals.concatenate([left.take(accepted), right.take(accepted)])
    found = _Intervals.concatenate([*leaves, level])
    return found.take(np.lexsort((found.starts, found.columns)))


def _best_cuts(stream: EntryStream, starts: Longs, ends: Longs, class_counts: Longs) -> BestCuts:
    """Return the cut of least entropy in each of some intervals of the stream, from one pass."""
    intervals, classes = class_counts.shape
    scans = IntervalScans(
        starts,
        ends,
        totals=class_counts,
        passed=np.zeros_like(class_counts),
        last_values=np.full(intervals, np.inf),
    )
    best = BestCuts(
        scores=np.full(intervals, np.inf),
        positions=np.zeros_like(starts),
        below=np.full(intervals, np.inf),
        above=np.full(intervals, np.inf),
        left_counts=np.zeros_like(class_counts),
    )
    for _, entries in read_entries(stream):
        scan_cuts(entries, scans, best, np.empty(classes))
    return best


def _passes_mdl(class_counts: Longs, left_counts: Longs) -> NDArray[np.bool_]:
    """Tell for each cut whether its information gain is more than it takes to describe it.

    For n rows of k classes with entropy E, cut into sides 1 and 2, the gain must be over
    (log2(n - 1) + log2(3^k - 2) - k E + k1 E1 + k2 E2) / n.
    """
    n, k, entropy = _entropy_statistics(class_counts)
    n1, k1, entropy1 = _entropy_statistics(left_counts)
    n2, k2, entropy2 = _entropy_statistics(class_counts - left_counts)
    gain = entropy - (n1 * entropy1 + n2 * entropy2) / n
    code_bits = k * np.log2(3) + np.log2(1 - 2 * (1 / 3) ** k)  # log2(3^k - 2), with no overflow
    delta = code_bits - k * entropy + (k1 * entropy1 + k2 * entropy2)
    has_cut = n1 > 0
    return np.asarray(has_cut & (gain > (np.log2(n - 1) + delta) / n))


def _entropy_statistics(class_counts: Longs) -> tuple[Longs, Longs, Floats]:
    """Return each interval's number of rows, number of classes, and class entropy in bits."""
    rows = class_counts.sum(axis=1)
    shares = class_counts / np.maximum(rows, 1)[:, None]
    entropy = -(shares * np.log2(np.where(class_counts, shares, 1))).sum(axis=1)
    return rows, np.count_nonzero(class_counts, axis=1), entropy


def _quantile_gaps(
    stream: EntryStream, row_offsets: Longs, parts: Longs, slack_share: float
) -> _Gaps:
    """Return the first change of value at or after each quantile of each column.

    `row_offsets` has the number of rows in the stream before each column, and then all of them.
    `parts` has the number of equal parts for each column.
    """
    shares = np.minimum(np.arange(1, parts.max()) / parts[:, None], 1)
    quantiles = row_offsets[:-1, None] + np.diff(row_offsets)[:, None] * shares
    ranks = np.setdiff1d(_next_changes(stream, quantiles.ravel()), row_offsets)
    columns = np.searchsorted(row_offsets, ranks) - 1
    starts, ends = row_offsets[columns], row_offsets[columns + 1]
    room = np.minimum(np.minimum(ranks - starts, ends - ranks), (ends - starts) / parts[columns])
    slack = (slack_share * room).astype(np.int64)
    wanted = np.array([ranks - 1, ranks, ranks - 1 - slack, ranks + slack])
    return _Gaps(columns, *_values_at(stream, wanted))


def _next_changes(stream: EntryStream, targets: Floats) -> Longs:
    """Return the rows before the first change of column or value at or after each target row."""
    found = []
    last_column, last_value = -1, 0.0
    rows_passed = 0
    for columns, entries in read_entries(stream):
        is_change = np.append(last_column, columns[:-1]) != columns
        is_change |= np.append(last_value, entries.values[:-1]) != entries.values
        rows_before = rows_passed + offsets_of(entries.counts)
        changes = rows_before[:-1][is_change]
        next_changes = np.searchsorted(changes, targets)
        is_reached = next_changes < len(changes)
        found.append(changes[next_changes[is_reached]])
        targets = targets[~is_reached]
        last_column, last_value = columns[-1], entries.values[-1]
        rows_passed = rows_before[-1]
    return np.concatenate([np.empty(0, np.int64), *found])


def _values_at(stream: EntryStream, ranks: Longs) -> Floats:
    """Return the values of some rows, which are counted from 0 through the whole stream."""
    values = np.full(ranks.shape, np.nan)
    rows_passed = 0
    for _, entries in read_entries(stream):
        row_ends = rows_passed + np.cumsum(entries.counts)
        is_here = (ranks >= rows_passed) & (ranks < row_ends[-1])
        values[is_here] = entries.values[np.searchsorted(row_ends, ranks[is_here], side="right")]
        rows_passed = row_ends[-1]
    return values
