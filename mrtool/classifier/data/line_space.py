"""Line space: encoded rows, with the passes over them that every learner makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.item_space import ItemSpace, bodies_of
from mrtool.classifier.data.rows import Arrays, Block, HeldRows, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema, by_class
from mrtool.classifier.kernels.bitsets import Bodies, Items
from mrtool.dataset.transactions import MOST_BASKETS
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints, Longs

_RULES_IN_A_ROUND = 512
_FEWEST_SAMPLED = 1000


@dataclass(frozen=True)
class Lines:
    """Rows whose blocks `heading.line_space` has made."""

    rows: TrainingRows
    heading: FeatureSchema

    @property
    def classes(self) -> int:
        return len(self.heading.classes)

    @property
    def row_bytes(self) -> int:
        """What a learner needs for a row that it holds."""
        return 8 * (len(self.heading.features) + self.classes + 6)

    @property
    def class_counts(self) -> Longs:
        return self._tally["classes"]

    @property
    def code_counts(self) -> list[Longs]:
        """For each column, how many rows have each code."""
        return np.split(self._tally["codes"], offsets_of(self._sizes)[1:-1])

    def count(self, name: str, items: Items, bodies: Bodies) -> Ints:
        """A matrix of each body's rows in each class."""
        work = partial(_count, self.classes)
        found = self.rows.total(name, work, **used_arrays(items, bodies))
        return found["counts"].reshape(-1, self.classes)

    def wins(self, name: str, items: Items, bodies: Ints, labels: Ints) -> tuple[Ints, Longs]:
        """How many rows each rule is the first for, and the class counts of those that have none.

        `bodies` is a matrix in which -1 is no item. A rule is for rows of its label, unless -1.
        """
        if not len(labels):
            return labels, self.class_counts
        arrays = used_arrays(items, bodies_of(bodies)) | {"labels": labels}
        found = self.rows.total(name, partial(_wins, self.classes), **arrays)
        return found["wins"], found["left"]

    def won(self, items: Items, bodies: Bodies, labels: Ints | None = None) -> Longs:
        """A matrix of the rows of each class that each rule is the first for."""
        arrays = used_arrays(items, bodies) | ({} if labels is None else {"labels": labels})
        found = self.rows.total("describe", partial(_won, self.classes), **arrays)
        return found["won"].reshape(-1, self.classes)

    def sample(self, most_rows: int = MOST_BASKETS) -> "Lines":
        """These lines if they are few enough, and else a sample in memory."""
        most_rows = min(most_rows, max(_FEWEST_SAMPLED, self.rows.memory_bytes // self.row_bytes))
        if self.class_counts.sum() <= most_rows:
            return self
        # A rare class gets more than its share.
        floors = most_rows / (20 * self.classes * np.maximum(self.class_counts, 1))
        shares = np.maximum(most_rows / self.class_counts.sum(), floors)
        sizes = np.array(self.rows.by_share(partial(_class_sizes, self.classes)))
        drawn = self.rows.by_share(partial(_drawn, shares, sizes.cumsum(0) - sizes))
        block = by_class(Block.joined(one for some in drawn for one in some))
        return Lines(HeldRows(block, self.rows.memory_bytes), self.heading)

    def block(self) -> Block:
        """All of the rows, by class."""
        return by_class(Block.joined(self.rows.blocks()))

    @property
    def _sizes(self) -> list[int]:
        return [one.last_code + 1 for one in self.heading.features]

    @cached_property
    def _tally(self) -> Arrays:
        return self.rows.total("tally", partial(_tally, self._sizes, self.classes))


def used_arrays(items: Items, bodies: Bodies) -> Arrays:
    """What a job needs to make the bitsets of some bodies."""
    is_used = np.zeros(len(items.columns), bool)
    is_used[bodies.items] = True
    numbers = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    used = Items._make(values[is_used] for values in items)
    return used._asdict() | bodies._replace(items=numbers[bodies.items])._asdict()


def _tally(sizes: list[int], classes: int, block: Block, memory_bytes: int) -> Arrays:
    counts = [
        np.bincount(codes, minlength=size) for codes, size in zip(block.codes, sizes, strict=True)
    ]
    return {
        "codes": np.concatenate(counts),
        "classes": np.bincount(block.labels, minlength=classes),
    }


def spaces(
    classes: int, block: Block, memory_bytes: int, arrays: Arrays
) -> Iterator[tuple[Block, ItemSpace]]:
    return ItemSpace.over(block, _items(arrays), classes, memory_bytes)


def _items(arrays: Arrays) -> Items:
    return Items(*map(arrays.__getitem__, Items._fields))


def _count(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    bodies = Bodies(arrays["offsets"], arrays["items"])
    counts = (space.count(bodies) for _, space in spaces(classes, block, memory_bytes, arrays))
    return {"counts": sum(counts, next(counts)).ravel()}


def _wins(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    """Rules come in rounds, so that the rows that are served drop out of the bitsets."""
    labels = arrays["labels"]
    wins = np.zeros(len(labels), np.int32)
    start, step = 0, _RULES_IN_A_ROUND
    while start < len(labels) and len(block.labels):
        chosen, is_free = slice(start, start + step), []
        some = Bodies(arrays["offsets"][start : start + step + 1], arrays["items"])
        for _, space in spaces(classes, block, memory_bytes, arrays):
            winners, won = space.claim(some, labels[chosen])
            wins[chosen] += won
            is_free.append(winners[:, 0] < 0)
        block = block.take(np.flatnonzero(np.concatenate(is_free)))
        start, step = start + step, 2 * step
    return {"wins": wins, "left": np.bincount(block.labels, minlength=classes)}


def _won(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    bodies = Bodies(arrays["offsets"], arrays["items"])
    won = np.zeros((len(bodies.offsets) - 1) * classes, np.int64)
    for piece, space in spaces(classes, block, memory_bytes, arrays):
        winners = space.claim(bodies, arrays.get("labels"))[0][:, 0]
        won += np.bincount((winners * classes + piece.labels)[winners >= 0], minlength=len(won))
    return {"won": won}


def _class_sizes(classes: int, number: int, blocks: Iterator[Block]) -> Longs:
    counts = (np.bincount(block.labels, minlength=classes) for block in blocks)
    return sum(counts, np.zeros(classes, np.int64))


def _drawn(shares: Floats, earlier: Longs, number: int, blocks: Iterator[Block]) -> list[Block]:
    """A share of each class's rows, which follow `earlier[number]` of that class."""
    passed, drawn = earlier[number].copy(), []
    for block in blocks:
        sizes = np.bincount(block.labels, minlength=len(shares))
        numbers = np.arange(sizes.sum()) + np.repeat(passed - offsets_of(sizes)[:-1], sizes)
        passed += sizes
        # Multiples of the golden ratio fall evenly, and in step with no period in the rows.
        turns = numbers * ((5**0.5 - 1) / 2)
        drawn.append(block.take(np.flatnonzero(turns - np.floor(turns) < shares.repeat(sizes))))
    return drawn
