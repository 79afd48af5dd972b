"""Rule discovery (thesis 5.2.2): level by level, with a count of each class for every body.

A ruleitem is frequent when its commonest class has the support. What is returned leaves out the
rules that can never win a row, because a rule with part of their body has their label and
outranks them. Under `ratt` that also stops the search at a body that is pure, or that matches the
same rows as a part of it. Neither changes the classifier.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.kernels.bitsets import Bodies, Items
from mrtool.classifier.learners.mrmcar.ruleitems import BodyIndex, Ruleitems
from mrtool.classifier.model import preference
from mrtool.errors import LimitError
from mrtool.jit import Ints
from mrtool.mining.kernels.candidates import FAMILY, join_itemsets, remember

Counter: TypeAlias = Callable[[Items, Ints], Ints]
"""From a matrix of bodies to a matrix of their rows in each class."""
Report: TypeAlias = Callable[[int, int, int, int, float], None]
"""Told each level's number, lines, candidates, frequent ruleitems and seconds."""

MOST_RULEITEMS = 50_000_000
_COPIES = 3  # of the ruleitems, while they are compared and sorted
_MOST_CANDIDATES = 1 << 20


def count_on(lines: Lines, items: Items, bodies: Ints) -> Ints:
    offsets = np.arange(0, bodies.size + 1, bodies.shape[1], dtype=np.int32)
    return lines.count(f"count_{bodies.shape[1]}", items, Bodies(offsets, bodies.ravel()))


@dataclass(frozen=True)
class RuleitemSearch:
    lines: Lines
    counter: Counter
    report: Report

    @classmethod
    def over(cls, lines: Lines, report: Report = lambda *level: None) -> "RuleitemSearch":
        """One that counts every body afresh."""
        return cls(lines, partial(count_on, lines), report)

    def end_level(self, length: int, candidates: int, frequent: int, started: float) -> None:
        rows = int(self.lines.class_counts.sum())
        self.report(length, rows, candidates, frequent, time.perf_counter() - started)

    def slice_size(self, length: int) -> int:
        """The candidates that one job may count."""
        each_bytes = 48 * (length + self.lines.classes)
        return max(256, min(_MOST_CANDIDATES, self.lines.rows.memory_bytes // each_bytes))


def discover(
    search: RuleitemSearch,
    items: Items,
    min_count: int,
    ranks: Sequence[Sequence[str]],
    longest: int,
) -> Ruleitems:
    """The frequent ruleitems that may win a row under one of some orders of rank."""
    prefers_short = all("ratt" in rank for rank in ranks)
    drops_weaker = all("ratt" in rank or rank[0] == "conf" for rank in ranks)
    preferred = preference(search.lines.heading, search.lines.class_counts)
    found: list[Ruleitems] = []
    candidates: Iterator[Ints] = iter([np.arange(len(items.columns), dtype=np.int32)[:, None]])
    parents, room = None, _Room(search.lines.rows.memory_bytes)
    for length in range(1, longest + 1):
        started, tried, frequent = time.perf_counter(), 0, 0
        kept, peaks, rules = [], [], []
        for bodies in filter(len, candidates):
            some = Ruleitems.of(bodies, search.counter(items, bodies), preferred)
            some = some.take(some.hits >= min_count)
            tried, frequent, totals = tried + len(bodies), frequent + len(some.hits), some.totals
            peak, is_narrower = parents.compare(some) if parents else (0.0 * totals, totals > 0)
            may_win = some.confidences > peak if prefers_short else some.confidences >= peak
            rules.append(some.take(may_win | (not drops_weaker)))
            goes_on = (is_narrower & (some.hits < totals)) | (not prefers_short)
            kept.append(some.bare().take(goes_on))
            peaks.append(np.maximum(peak, some.confidences)[goes_on])
            room.require(length, [*found, *rules, *kept])
        if not tried:
            break
        found.append(Ruleitems.joined(rules).in_item_order())
        search.end_level(length, tried, frequent, started)
        parents = _Parents(Ruleitems.joined(kept), np.concatenate(peaks))
        candidates = _joined(parents.ruleitems.bodies, items, search.slice_size(length + 1))
    return Ruleitems.joined(found)


class _Parents:
    """The last level. A peak is the best confidence for its label of a body and its parts."""

    def __init__(self, ruleitems: Ruleitems, peaks: np.ndarray) -> None:
        self.ruleitems, self._peaks, self._index = ruleitems, peaks, BodyIndex(ruleitems.bodies)

    def compare(self, longer: Ruleitems) -> tuple[np.ndarray, np.ndarray]:
        """The peak among each body's parts, and whether it matches fewer rows than all of them."""
        peak, is_narrower = np.zeros(len(longer.hits)), np.ones(len(longer.hits), bool)
        for position in range(longer.bodies.shape[1]):
            parts = self._index.find(longer.bodies, position)
            is_rival = (parts >= 0) & (self.ruleitems.labels[parts] == longer.labels)
            peak = np.maximum(peak, self._peaks[parts] * is_rival)
            is_narrower &= (parts >= 0) & (self.ruleitems.totals[parts] > longer.totals)
        return peak, is_narrower


@dataclass(frozen=True)
class _Room:
    memory_bytes: int

    def require(self, length: int, held: list[Ruleitems]) -> None:
        count = sum(len(one.hits) for one in held)
        size_bytes = count * 4 * (length + 5) + sum(one.counts.nbytes for one in held)
        is_full = size_bytes * _COPIES > self.memory_bytes
        if is_full or count > MOST_RULEITEMS:
            raise LimitError(
                f"there are over {count:,} frequent ruleitems of up to {length} items, which is "
                f"{'more than --memory holds' if is_full else 'the limit'}; raise --support, add "
                f"--max-length {max(1, length - 1)}, or leave out --support and --confidence"
            )


def _joined(bodies: Ints, items: Items, most: int) -> Iterator[Ints]:
    """The next level's candidates, in slices, by the miners' join and subset check."""
    length, known = bodies.shape[1], np.zeros(len(bodies) // 2 + 1, np.int64)
    remember(bodies, length, known)
    is_first = np.ones(len(bodies) + 1, bool)
    is_first[1:-1] = (bodies[1:, :-1] != bodies[:-1, :-1]).any(1)
    families, cursor = np.flatnonzero(is_first), np.zeros(3, np.int64)
    while cursor[FAMILY] < len(families) - 1:
        out = np.empty((most, length + 1), np.int32)
        out = out[: join_itemsets(bodies, length, families, known, cursor, out)]
        yield out[items.columns[out[:, -1]] != items.columns[out[:, -2]]]
