"""A sample of the baskets, as a bitset for each of the commonest items.

It is spread evenly over the input, and depends only on the order of the baskets. It is taken by
the job that ranks the baskets, so it needs no pass of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_weights
from mrtool.engine import JobResult, Task
from mrtool.engine.arrays import offsets_of, pack, to_lists, unpack
from mrtool.jit import Longs
from mrtool.mining.kernels.triples import set_sample_bits
from mrtool.mining.recode import RankJob

MAX_SAMPLE_BASKETS = 1 << 16
MAX_SAMPLE_ITEMS = 512
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@lru_cache(maxsize=1)
def sample_positions(baskets: int) -> Longs:
    """Return the positions of the sampled baskets, which are all of them if there are few.

    There is one in each stretch of the input. Its place in the stretch follows no short cycle, so
    that the sample cannot fall into step with the data.
    """
    if baskets <= MAX_SAMPLE_BASKETS:
        return np.arange(baskets)
    bounds = np.arange(MAX_SAMPLE_BASKETS + 1) * baskets // MAX_SAMPLE_BASKETS
    places = np.arange(MAX_SAMPLE_BASKETS) * _GOLDEN_RATIO % 1
    positions: Longs = bounds[:-1] + (places * np.diff(bounds)).astype(np.int64)
    return positions


@dataclass
class RankAndSampleJob(RankJob):
    """A `RankJob` whose tasks also write their words of the bitsets, to the output `sample`."""

    first_positions: Longs
    """The position in the dataset of each split's first basket, and then the number of baskets."""

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return super().map(self._sampled(batches, task), task)

    def _sampled(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        ranks = self.recoder.side_data.load(task)["ranks"]
        positions = sample_positions(int(self.first_positions[-1]))
        position, end = self.first_positions[task.index : task.index + 2]
        first_word = int(positions.searchsorted(position)) // 64
        words = int(positions.searchsorted(end)) // 64 + 1 - first_word
        bitsets = np.zeros(min(self.recoder.n_items, MAX_SAMPLE_ITEMS) * words, np.int64)
        for batch in batches:
            weights = basket_weights(batch)
            starts = position + (
                np.arange(len(batch) + 1) if weights is None else offsets_of(weights)
            )
            position = starts[-1]
            first, stop = positions.searchsorted([starts[0], position]).tolist()
            rows = starts.searchsorted(positions[first:stop], "right") - 1
            offsets, items = to_lists(batch["items"])
            set_sample_bits(offsets, items, rows, first - 64 * first_word, ranks, words, bitsets)
            yield batch
        task.write("sample", pack(span=np.array([first_word, words]), bitsets=bitsets))


def gather_sample(ranked: JobResult, n_items: int, baskets: int) -> Longs:
    """Return the bitsets as a matrix, with a row for each of the first ranks."""
    shape = (min(n_items, MAX_SAMPLE_ITEMS), min(baskets, MAX_SAMPLE_BASKETS) // 64 + 1)
    bitsets = np.zeros(shape, np.int64)
    for record in ranked.batches("sample"):
        arrays = unpack(record)
        first_word, words = arrays["span"].tolist()
        bitsets[:, first_word : first_word + words] |= arrays["bitsets"].reshape(-1, words)
    return bitsets
