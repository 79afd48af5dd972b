"""Rule discovery that always ends: a ruleitem is extended only if it is some row's best.

A row's best is of its own class, and need not be confident yet, so that a rare class gets rules
too. The work of a level is bounded, whatever the columns are.
"""

import time
from collections.abc import Iterator

import numpy as np

from mrtool.classifier.kernels.bitsets import Items
from mrtool.classifier.learners.mrmcar.discovery import RuleitemSearch
from mrtool.classifier.learners.mrmcar.ruleitems import BodyIndex, Ruleitems
from mrtool.classifier.model import preference
from mrtool.jit import Ints, Longs
from mrtool.options.training import DEFAULT_RANK

MOST_CANDIDATES = 200_000


def discover_guided(
    search: RuleitemSearch, items: Items, min_counts: Longs, longest: int
) -> Ruleitems:
    """Rules whose label is their commonest class, and has that class's least count."""
    lines = search.lines
    preferred = preference(lines.heading, lines.class_counts)
    found: list[Ruleitems] = []
    candidates = np.arange(len(items.columns), dtype=np.int32)[:, None]
    for length in range(1, longest + 1):
        if not len(candidates):
            break
        started = time.perf_counter()
        frequent, rules = zip(
            *_counted(search, items, candidates, min_counts, preferred), strict=True
        )
        level = Ruleitems.joined(frequent).ranked(DEFAULT_RANK)
        found.append(Ruleitems.joined(rules).in_item_order())
        search.end_level(length, len(candidates), len(level.hits), started)
        if length == 1:
            useful = np.unique(level.bodies)
        if length < longest:
            wins = lines.wins(f"guide_{length}", items, level.bodies, level.labels)[0]
            shares = wins * (level.hits < level.totals) / lines.class_counts[level.labels]
            most = min(np.count_nonzero(shares), MOST_CANDIDATES // max(1, len(useful)) + 1)
            chosen = np.sort(np.argsort(-shares, kind="stable")[:most])
            candidates = _extended(level.bodies[chosen], useful, items)
    return Ruleitems.joined(found)


def _counted(
    search: RuleitemSearch, items: Items, candidates: Ints, min_counts: Longs, preferred: Longs
) -> Iterator[tuple[Ruleitems, Ruleitems]]:
    """In slices, the ruleitems for every class that has its count, and those that are rules."""
    step = search.slice_size(candidates.shape[1])
    for start in range(0, len(candidates), step):
        bodies = candidates[start : start + step]
        counts = search.counter(items, bodies)
        rules, (rows, labels) = (
            Ruleitems.of(bodies, counts, preferred),
            np.nonzero(counts >= min_counts),
        )
        frequent = (
            rules.bare()
            .take(rows)
            ._replace(labels=labels.astype(np.int32), hits=counts[rows, labels])
        )
        yield frequent, rules.take(rules.hits >= min_counts[rules.labels])


def _extended(bodies: Ints, added: Ints, items: Items) -> Ints:
    """Each body with each item that narrows it: of a new column, or an interval's other end."""
    is_new = np.ones((len(bodies), len(added)), bool)
    columns, lows, highs = (values[added] for values in items)
    for held in bodies.T:
        column, low, high = (values[held][:, None] for values in items)
        crosses = ((lows > low) & (lows <= high) & (highs > high)) | (
            (highs < high) & (highs >= low) & (lows < low)
        )
        is_new &= (column != columns) | crosses
    rows, chosen = np.nonzero(is_new)
    longer = np.column_stack([bodies[rows], added[chosen]])
    return np.asarray(longer[BodyIndex(longer).distinct()])
