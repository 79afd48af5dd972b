"""Sets of lines as records, and the batch set intersection of the thesis's section 4.5.

A record has a `block` (the number of its first line), the packed `lines` of that block, and
their `count`. To intersect many sets, they are turned on their side, so that each line lists the
sets that hold it. Every pair within a line then shares that line, and no other pair is touched.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import batch_of, from_lists, offsets_of, to_lists, to_numpy
from mrtool.jit import Ints, Longs
from mrtool.mining.kernels.candidates import FAMILY
from mrtool.mining.kernels.tid_sets import (
    BLOCK_WORDS,
    Join,
    LineSets,
    Owners,
    join_lines,
    pack_lines,
    unpack_lines,
)


def line_sets(records: pa.RecordBatch) -> LineSets:
    """The records' sets, in words of their own."""
    offsets, words = to_lists(records["lines"])
    return LineSets(
        offsets - offsets[0], words[offsets[0] : offsets[-1]], to_numpy(records["count"])
    )


def records_of(sets: LineSets, blocks: Ints, **columns: Any) -> pa.RecordBatch:
    """A record for each of the first `len(blocks)` sets."""
    offsets = sets.offsets[: len(blocks) + 1]
    lines = from_lists(offsets, sets.words[: offsets[-1]])
    return batch_of(**columns, block=blocks, count=sets.counts[: len(blocks)], lines=lines)


def empty_sets(sets: int, words: int) -> LineSets:
    return LineSets(*(np.empty(size, np.int32) for size in (sets + 1, words, sets)))


def without_empty(sets: LineSets) -> tuple[Longs, LineSets]:
    """The positions of the sets that have a line, and those sets."""
    kept = np.flatnonzero(sets.counts)
    offsets = sets.offsets[np.append(kept, len(sets.counts))]
    return kept, LineSets(offsets, sets.words, sets.counts[kept])


def pack_block(offsets: Ints, items: Ints, item_count: int) -> tuple[Longs, LineSets]:
    """The items of at most BLOCK_LINES lines, with their sets."""
    ends, counts = np.zeros((2, item_count), np.int32)
    words = np.empty(offsets[-1] - offsets[0], np.int32)
    sets = LineSets(np.zeros(item_count + 1, np.int32), words, counts)
    pack_lines(offsets, items, ends, sets)
    return without_empty(sets)


def listed_lines(records: pa.RecordBatch) -> tuple[Longs, Longs]:
    """The numbers of the records' lines, as offsets and values."""
    sets = line_sets(records)
    offsets = offsets_of(sets.counts)
    lines = np.empty(offsets[-1], np.int64)
    unpack_lines(sets.words, lines)
    return offsets, lines + np.repeat(to_numpy(records["block"]), sets.counts)


def intersect_families(
    sets: LineSets, owners: Owners, words_at_once: int
) -> Iterator[tuple[Ints, Ints, LineSets]]:
    """In order, each later and earlier set of a family that share lines, and those lines."""
    most_sets = int(np.diff(owners.families).max())
    most_words = int(np.diff(sets.offsets[owners.families]).max())
    join = Join(
        cursor=np.zeros(2, np.int64),
        starts=np.empty(BLOCK_WORDS, np.int32),
        ends=np.empty(BLOCK_WORDS, np.int32),
        present=np.empty(most_words, np.int64),
        common=np.empty_like(sets.words),
        common_ends=sets.offsets.copy(),
        is_met=np.zeros(len(sets.counts) // 64 + 1, np.int64),
    )
    while join.cursor[FAMILY] < len(owners.families) - 1:
        out = empty_sets(most_sets + words_at_once // 8, most_words + words_at_once)
        pairs = np.empty(2 * len(out.counts), np.int32)
        if found := join_lines(sets, owners, join, pairs, out):
            # A copy, since the shuffle counts only the words that are used.
            out = out._replace(words=out.words[: out.offsets[found]].copy())
            yield pairs[: 2 * found : 2], pairs[1 : 2 * found : 2], out
