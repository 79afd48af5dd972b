"""Synthetic baskets, made by a map-only job. The items are the numbers from 0."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.kernels.generate import Patterns, fill_patterns, make_baskets, size_patterns
from mrtool.engine import Job, RangeSplit, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists
from mrtool.engine.runners import Flow
from mrtool.engine.workspace import Answer
from mrtool.errors import UsageError
from mrtool.options.values import require_at_least

_LARGEST = 100_000_000
_LONGEST = 100_000
# Each block of baskets has its own random stream, so this number is part of what a seed means.
_BLOCK_ITEMS = 1 << 17
_BLOCKS_PER_TASK = 8


@dataclass(frozen=True)
class Recipe:
    """The paper's Tn, Ts, N, L and P, in that order, and a seed."""

    baskets: int
    basket_length: float
    items: int
    patterns: int
    pattern_length: float
    seed: int

    def __post_init__(self) -> None:
        require_at_least(self.baskets, 1, "--baskets")
        require_at_least(self.items, 1, "--items")
        require_at_least(self.patterns, 1, "--patterns")
        require_at_least(self.seed, 0, "--seed")
        longest = min(self.items, _LONGEST)
        for option, length in (("basket", self.basket_length), ("pattern", self.pattern_length)):
            if not 1 <= length <= longest:
                raise UsageError(
                    f"--{option}-length must be from 1 to {longest:,}, with {self.items:,} items, "
                    f"not {length:g}"
                )
        if max(self.items, self.patterns * self.pattern_length) > _LARGEST or self.seed >> 63:
            raise UsageError(
                f"--items, and --patterns times --pattern-length, can be {_LARGEST:,} at most, "
                "and --seed must be under 2^63"
            )

    @property
    def block_baskets(self) -> int:
        return max(1, int(_BLOCK_ITEMS / max(self.basket_length, self.pattern_length)))


def generate_baskets(
    recipe: Recipe,
    runner: Runner,
    encode: Callable[[pa.RecordBatch], pa.RecordBatch],
    flow: Flow[Answer],
) -> Generator[Answer]:
    """Stream batches with the column `items`, after the workers have put them through `encode`."""
    random, offsets = np.zeros(2, np.int64), np.empty(recipe.patterns + 1, np.int64)
    total = size_patterns(recipe.seed, recipe.pattern_length, recipe.items, offsets, random)
    weights, corruptions = np.empty((2, recipe.patterns))
    patterns = Patterns(offsets, np.empty(total, np.int32), weights, corruptions)
    fill_patterns(patterns, np.zeros(recipe.items, np.int32), random)
    step = recipe.block_baskets * _BLOCKS_PER_TASK
    splits = [
        RangeSplit(start, min(start + step, recipe.baskets))
        for start in range(0, recipe.baskets, step)
    ]
    yield from flow(_Generate(recipe, runner.share(**patterns._asdict()), encode), splits)


@dataclass
class _Generate(Job):
    recipe: Recipe
    patterns: SideData
    encode: Callable[[pa.RecordBatch], pa.RecordBatch]
    name = "generate"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        recipe, baskets = self.recipe, RangeSplit.bounds(batches)
        patterns = Patterns(**self.patterns.load(task))
        drawn = np.empty(np.diff(patterns.offsets).max(), np.int32)
        room = 2 * _BLOCK_ITEMS
        for start in baskets[:: recipe.block_baskets]:
            offsets = np.empty(min(recipe.block_baskets, baskets.stop - start) + 1, np.int32)
            while True:
                items, stamps = np.empty(room, np.int32), np.zeros(recipe.items, np.int32)
                work = (stamps, drawn, np.empty(2, np.int64), offsets, items)
                filled = make_baskets(patterns, recipe.seed, start, recipe.basket_length, *work)
                if filled >= 0:
                    break
                room *= 2
            yield self.encode(batch_of(items=from_lists(offsets, items[:filled])))
