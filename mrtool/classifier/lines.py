"""Line space: encoded rows, with the passes over them that every learner makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.heading import Heading, by_class
from mrtool.classifier.kernels.bitsets import Bodies, Items
from mrtool.classifier.rows import Arrays, Block, Rows
from mrtool.classifier.space import ItemSpace, bodies_of
from mrtool.engine.arrays import offsets_of
from mrtool.native import Ints, Longs

_RULES_IN_A_ROUND = 512


@dataclass(frozen=True)
class Lines:
    """Rows whose blocks `heading.line_space` has made."""

    rows: Rows
    heading: Heading

    @property
    def classes(self) -> int:
        return len(self.heading.classes)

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
        found = self.rows.total(name, work, **items._asdict(), **bodies._asdict())
        return found["counts"].reshape(-1, self.classes)

    def wins(self, name: str, items: Items, bodies: Ints, labels: Ints) -> Ints:
        """For each rule, the rows for which it is the first. A label of -1 is any.

        `bodies` is a matrix in which -1 is no item.
        """
        work = partial(_wins, self.classes)
        arrays = {**items._asdict(), "bodies": bodies.ravel(), "labels": labels}
        return self.rows.total(name, work, **arrays)["wins"] if len(labels) else labels

    def describe(self, items: Items, bodies: Bodies, labels: Ints | None) -> tuple[Longs, Longs]:
        """The class counts of the rows that each rule matches, and of those that it wins."""
        arrays = items._asdict() | bodies._asdict() | ({} if labels is None else {"labels": labels})
        found = self.rows.total("describe", partial(_describe, self.classes), **arrays)
        return found["matched"].reshape(-1, self.classes), found["won"].reshape(-1, self.classes)

    def sample(self, most: int) -> Block:
        """About `most` rows at most, spread evenly over each class."""
        return by_class(Block.joined(self._thinned(min(1, most / self.class_counts.sum()))))

    def _thinned(self, share: float) -> Iterator[Block]:
        passed = np.zeros(self.classes, np.int64)
        for block in self.rows.blocks():
            sizes = np.bincount(block.labels, minlength=self.classes)
            numbers = np.arange(sizes.sum()) + np.repeat(passed - offsets_of(sizes)[:-1], sizes)
            passed += sizes
            # Multiples of the golden ratio fall evenly, and in step with no period in the rows.
            yield block.take(np.flatnonzero(numbers * ((5**0.5 - 1) / 2) % 1 < share))

    @property
    def _sizes(self) -> list[int]:
        return [one.last_code + 1 for one in self.heading.features]

    @cached_property
    def _tally(self) -> Arrays:
        return self.rows.total("tally", partial(_tally, self._sizes, self.classes))


def _tally(sizes: list[int], classes: int, block: Block, memory_bytes: int) -> Arrays:
    counts = [
        np.bincount(codes, minlength=size) for codes, size in zip(block.codes, sizes, strict=True)
    ]
    return {
        "codes": np.concatenate(counts),
        "classes": np.bincount(block.labels, minlength=classes),
    }


def _spaces(
    classes: int, block: Block, memory_bytes: int, arrays: Arrays
) -> Iterator[tuple[Block, ItemSpace]]:
    return ItemSpace.over(block, _items(arrays), classes, memory_bytes)


def _items(arrays: Arrays) -> Items:
    return Items(*map(arrays.__getitem__, Items._fields))


def _count(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    bodies = Bodies(arrays["offsets"], arrays["items"])
    counts = (space.count(bodies) for _, space in _spaces(classes, block, memory_bytes, arrays))
    return {"counts": sum(counts, next(counts)).ravel()}


def _wins(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    """Rules come in rounds, so that the rows that are served drop out of the bitsets."""
    labels = arrays["labels"]
    bodies, wins = arrays["bodies"].reshape(len(labels), -1), np.zeros(len(labels), np.int32)
    start, step = 0, _RULES_IN_A_ROUND
    while start < len(labels) and len(block.labels):
        chosen, is_free = slice(start, start + step), []
        some = bodies_of(bodies[chosen])
        for _, space in _spaces(classes, block, memory_bytes, arrays):
            winners, won = space.claim(some, labels[chosen])
            wins[chosen] += won
            is_free.append(winners[:, 0] < 0)
        block = block.take(np.flatnonzero(np.concatenate(is_free)))
        start, step = start + step, 4 * step
    return {"wins": wins}


def _describe(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    bodies = Bodies(arrays["offsets"], arrays["items"])
    matched, won = np.zeros((2, (len(bodies.offsets) - 1) * classes), np.int64)
    for piece, space in _spaces(classes, block, memory_bytes, arrays):
        matched += space.count(bodies).ravel()
        winners = space.claim(bodies, arrays.get("labels"))[0][:, 0]
        won += np.bincount((winners * classes + piece.labels)[winners >= 0], minlength=len(won))
    return {"matched": matched, "won": won}
