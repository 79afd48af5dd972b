"""Synthetic baskets in the manner of IBM's Quest generator, made by a map-only job.

The driver draws the patterns, and the tasks fill baskets from them; `kernels/generate.py` has the
method. The items are the numbers from 0. Baskets are made in blocks, each with a random stream of
its own, so the output does not depend on the number of workers.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.kernels.generate import (
    GeneratorBuffers,
    Patterns,
    draw_pattern_sizes,
    fill_baskets,
    fill_patterns,
)
from mrtool.engine import Job, RangeSplit, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.options.generate import GenerateOptions

# A block has about this many items. Changing the number would change what every seed gives.
_BLOCK_ITEMS = 1 << 17
_BLOCKS_PER_TASK = 8


def generate_baskets(
    parameters: GenerateOptions,
    runner: Runner,
    encode: Callable[[pa.RecordBatch], pa.RecordBatch],
    flow: FinalJobRunner[Answer],
) -> Generator[Answer]:
    """Stream batches with the column `items`, after the workers have put them through `encode`."""
    shared_patterns = runner.share(**draw_patterns(parameters)._asdict())
    baskets_per_task = _baskets_per_block(parameters) * _BLOCKS_PER_TASK
    splits = [
        RangeSplit(start, min(start + baskets_per_task, parameters.baskets))
        for start in range(0, parameters.baskets, baskets_per_task)
    ]
    yield from flow(_GenerateJob(parameters, shared_patterns, encode), splits)


def _baskets_per_block(parameters: GenerateOptions) -> int:
    return max(1, int(_BLOCK_ITEMS / max(parameters.basket_length, parameters.pattern_length)))


def draw_patterns(parameters: GenerateOptions) -> Patterns:
    """Return the patterns that all baskets of these parameters are made from."""
    random = np.zeros(2, np.int64)
    offsets = np.empty(parameters.patterns + 1, np.int64)
    total_size = draw_pattern_sizes(
        parameters.seed, parameters.pattern_length, parameters.items, offsets, random
    )
    patterns = Patterns(
        offsets=offsets,
        items=np.empty(total_size, np.int32),
        cumulative_weights=np.empty(parameters.patterns),
        corruption_levels=np.empty(parameters.patterns),
    )
    fill_patterns(patterns, np.zeros(parameters.items, np.int32), random)
    return patterns


@dataclass
class _GenerateJob(Job):
    """This job makes the baskets whose numbers are in a task's range, a block at a time."""

    parameters: GenerateOptions
    patterns: SideData
    encode: Callable[[pa.RecordBatch], pa.RecordBatch]
    name = "generate"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        parameters = self.parameters
        baskets = RangeSplit.read_range(batches)
        patterns = Patterns(**self.patterns.load(task))
        longest_pattern = np.diff(patterns.offsets).max()
        capacity = 2 * _BLOCK_ITEMS
        for start in baskets[:: _baskets_per_block(parameters)]:
            block_baskets = min(_baskets_per_block(parameters), baskets.stop - start)
            while True:
                buffers = GeneratorBuffers(
                    random=np.empty(2, np.int64),
                    stamps=np.zeros(parameters.items, np.int32),
                    drawn=np.empty(longest_pattern, np.int32),
                    offsets=np.empty(block_baskets + 1, np.int32),
                    items=np.empty(capacity, np.int32),
                )
                filled = fill_baskets(
                    patterns, parameters.seed, start, parameters.basket_length, buffers
                )
                if filled >= 0:
                    break
                capacity *= 2
            yield self.encode(batch_of(items=from_lists(buffers.offsets, buffers.items[:filled])))
