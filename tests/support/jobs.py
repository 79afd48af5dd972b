"""Jobs and inputs that several of the engine's test files use."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.engine import BatchSplit, Job

TINY_BUDGET = {"memory": 1 << 20, "sort_factor": 3}


HUGE_GROUP = pa.record_batch({"key": np.zeros(200_000, np.int64), "value": np.arange(200_000)})


class WordCount(Job):
    key = ("word",)

    def map(self, batches, task):
        for batch in batches:
            words = pc.ascii_split_whitespace(batch["line"]).flatten()
            yield pa.record_batch({"word": words, "count": np.ones(len(words), np.int64)})

    def combine(self, groups):
        return pa.record_batch({"word": groups.first("word"), "count": groups.sum("count")})

    def reduce(self, groups, task):
        return map(self.combine, groups)


class Collect(Job):
    key = ("name", "number")

    def reduce(self, groups, task):
        for batch in groups:
            keys = {name: batch.first(name) for name in self.key}
            yield pa.record_batch(keys | {"values": batch.collect("value")})


def random_records(seed, count, keys):
    generator = np.random.default_rng(seed)
    return pa.record_batch(
        {
            "name": generator.choice(["", "a", "ab", "é", "z"], count).tolist(),
            "number": generator.integers(-keys, keys, count),
            "value": np.arange(count),
        }
    )


def splits_of(batch, count):
    step = math.ceil(batch.num_rows / count)
    return [BatchSplit(batch.slice(start, step)) for start in range(0, batch.num_rows, step)]


WORD_MASK = 2**64 - 1


def plain_scramble(word):
    """Return what `mrtool.jit.scramble` does, for and as an unsigned 64-bit word."""
    for multiplier in (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D):
        word = ((word ^ (word >> 32)) * multiplier) & WORD_MASK
    return word ^ (word >> 32)
