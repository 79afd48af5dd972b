"""From line space to item space, and what is asked there: which rows rules match, and win."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.bitsets import (
    SLACK,
    Bodies,
    Claims,
    Items,
    Space,
    add_weights,
    claim_rows,
    count_bodies,
    mark_items,
)
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints, Longs

_MOST_ROWS = 1 << 15  # the bitsets of a few hundred items then stay in a core's cache


def items_of(triples: Sequence[tuple[int, int, int]]) -> Items:
    return Items(*np.array(triples, np.int32).reshape(-1, 3).T.copy())


def bodies_of(lists: Sequence[Sequence[int]] | Ints) -> Bodies:
    """From lists, or from a matrix in which -1 is no item."""
    if isinstance(lists, np.ndarray):
        is_item = lists >= 0
        return Bodies(offsets_of(is_item.sum(1)).astype(np.int32), lists[is_item])
    offsets = offsets_of(list(map(len, lists))).astype(np.int32)
    return Bodies(offsets, np.fromiter(chain.from_iterable(lists), np.int32))


class ItemSpace:
    """Rows that are sorted by class. With one class, their labels do not matter."""

    def __init__(self, block: Block, items: Items, classes: int = 1) -> None:
        rows = len(block.labels)
        sizes = np.bincount(block.labels, minlength=classes) if classes > 1 else np.array([rows])
        bounds, segments = offsets_of(sizes), offsets_of(-(-sizes // 64))
        self.classes, self.words = classes, int(segments[-1])
        self.space = Space(
            np.empty((len(items.columns), self.words), np.int64), self.words, segments, bounds
        )
        codes = np.empty(block.codes.size + SLACK, np.int32)
        codes[:-SLACK].reshape(block.codes.shape)[:] = block.codes
        mark_items(codes, items, self.space)
        self.places = np.arange(rows) + np.repeat(64 * segments[:-1] - bounds[:-1], sizes)
        self.everyone = self.bitset(slice(None))

    @classmethod
    def over(
        cls, block: Block, items: Items, classes: int, memory_bytes: int
    ) -> Iterator[tuple[Block, "ItemSpace"]]:
        """A block in pieces whose bitsets fit."""
        row_bytes = len(items.columns) // 8 + 4 * len(block.codes) + 8 * classes + 64
        rows = len(block.labels)
        step = -(-rows // -(-rows // max(64, min(_MOST_ROWS, memory_bytes // 4 // row_bytes))))
        for start in range(0, rows, step):
            piece = Block._make(values[..., start : start + step] for values in block)
            yield piece, cls(piece, items, classes)

    def bitset(self, rows: NDArray[Any] | slice) -> Longs:
        flags = np.zeros(64 * self.words, bool)
        flags[self.places[rows]] = True
        return np.packbits(flags, bitorder="little").view(np.int64)

    def count(self, bodies: Bodies, among: Longs | None = None) -> Ints:
        """A matrix of each body's rows in each class."""
        path = np.empty((int(np.diff(bodies.offsets).max(initial=1)), self.words), np.int64)
        path[0] = self.everyone if among is None else among
        counts = np.empty((len(bodies.offsets) - 1, self.classes), np.int32)
        count_bodies(self.space, bodies, path, counts)
        return counts

    def claim(
        self, bodies: Bodies, labels: Ints | None, depth: int = 1, among: Longs | None = None
    ) -> tuple[Ints, Ints]:
        """Each row's first `depth` rules, padded with -1, and how many rows each rule got.

        With `labels`, a rule matches only rows of its own.
        """
        rules, bits = len(bodies.offsets) - 1, 64 * self.words
        claims = Claims(
            depth,
            free=(self.everyone if among is None else among).copy(),
            taken=np.zeros(bits, np.int32),
            winners=np.full((bits, depth), -1, np.int32),
            wins=np.zeros(rules, np.int32),
        )
        labels = np.full(rules, -1, np.int32) if labels is None else labels
        claim_rows(self.space, bodies, labels, claims, np.empty(self.words, np.int64))
        return claims.winners[self.places], claims.wins

    def weigh(self, bodies: Bodies, weights: Floats) -> Floats:
        """A matrix of each row's totals of the weights of the rules that it matches."""
        scores, room = np.zeros((weights.shape[1], 64 * self.words)), np.empty_like(self.everyone)
        add_weights(self.space, bodies, np.ascontiguousarray(weights), self.everyone, room, scores)
        return scores.take(self.places, 1).T
