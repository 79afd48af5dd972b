"""Tid-lists as records, and the batch set intersection of the thesis's section 4.5.

A record holds the part of a tid-list that lies in one block of baskets. Its columns are `block`
(the block's first tid), `tids` (packed as in `kernels.tid_sets`, counting from that one) and their
`count`. So the tids 1000, 1003 and 1017 may be block 1000 with the set {0, 3, 17}.

To intersect many sets at once, they are transposed, so that each tid lists the sets that hold it.
Every pair in such a list shares that tid, and no other pair is touched.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import batch_of, from_lists, offsets_of, to_lists, to_numpy
from mrtool.jit import Ints, Longs
from mrtool.mining.kernels.candidates import FAMILY, JOIN_CURSOR_FIELDS
from mrtool.mining.kernels.tid_sets import (
    BLOCK_BUCKETS,
    IntersectionBuffers,
    ItemsetFamilies,
    TidSets,
    intersect_tid_sets,
    pack_tids,
    unpack_tids,
)


def to_tid_sets(records: pa.RecordBatch) -> TidSets:
    """Return the records' sets, with only their own words even if the batch is a slice."""
    offsets, words = to_lists(records["tids"])
    return TidSets(
        offsets=offsets - offsets[0],
        words=words[offsets[0] : offsets[-1]],
        counts=to_numpy(records["count"]),
    )


def to_records(sets: TidSets, blocks: Ints, **columns: Any) -> pa.RecordBatch:
    """Return a record for each of the first `len(blocks)` sets, with the given columns in front."""
    offsets = sets.offsets[: len(blocks) + 1]
    tids = from_lists(offsets, sets.words[: offsets[-1]])
    return batch_of(**columns, block=blocks, count=sets.counts[: len(blocks)], tids=tids)


def allocate_tid_sets(max_sets: int, max_words: int) -> TidSets:
    """Return uninitialised arrays for a kernel to write sets to."""
    return TidSets(
        offsets=np.empty(max_sets + 1, np.int32),
        words=np.empty(max_words, np.int32),
        counts=np.empty(max_sets, np.int32),
    )


def drop_empty_sets(sets: TidSets) -> tuple[Longs, TidSets]:
    """Return the positions of the sets that have a tid, and those sets."""
    positions = np.flatnonzero(sets.counts)
    offsets = sets.offsets[np.append(positions, len(sets.counts))]
    return positions, TidSets(offsets, sets.words, sets.counts[positions])


def pack_block(offsets: Ints, items: Ints, item_count: int) -> tuple[Longs, TidSets]:
    """Return the items that occur in a block of at most BLOCK_TIDS baskets, and their tid sets."""
    ends, counts = np.zeros((2, item_count), np.int32)
    sets = TidSets(
        offsets=np.zeros(item_count + 1, np.int32),
        words=np.empty(offsets[-1] - offsets[0], np.int32),
        counts=counts,
    )
    pack_tids(offsets, items, ends, sets)
    return drop_empty_sets(sets)


def list_tids(records: pa.RecordBatch) -> tuple[Longs, Longs]:
    """Return the records' tids as offsets and values, counting from the first basket of all."""
    sets = to_tid_sets(records)
    offsets = offsets_of(sets.counts)
    tids = np.empty(offsets[-1], np.int64)
    unpack_tids(sets.words, tids)
    return offsets, tids + np.repeat(to_numpy(records["block"]), sets.counts)


def intersect_families(
    sets: TidSets, families: ItemsetFamilies, words_at_once: int
) -> Iterator[tuple[Ints, Ints, TidSets]]:
    """Intersect each two sets of a family, and yield those that overlap and are not pruned.

    Each batch has the positions of the later sets, those of the earlier ones, and their
    intersections, in about `words_at_once` words. Pairs are sorted by later and then earlier.
    """
    max_family_sets = int(np.diff(families.starts).max())
    max_family_words = int(np.diff(sets.offsets[families.starts]).max())
    buffers = IntersectionBuffers(
        cursor=np.zeros(JOIN_CURSOR_FIELDS, np.int64),
        bucket_starts=np.empty(BLOCK_BUCKETS, np.int32),
        bucket_ends=np.empty(BLOCK_BUCKETS, np.int32),
        entries=np.empty(max_family_words, np.int64),
        common_words=np.empty_like(sets.words),
        common_ends=sets.offsets.copy(),
        overlaps=np.zeros(len(sets.counts) // 64 + 1, np.int64),
    )
    # One set's intersections may be as large as its family, and must always fit.
    max_sets = max_family_sets + words_at_once // 8
    max_words = max_family_words + words_at_once
    while buffers.cursor[FAMILY] < len(families.starts) - 1:
        out = allocate_tid_sets(max_sets, max_words)
        pairs = np.empty((max_sets, 2), np.int32)
        found = intersect_tid_sets(sets, families, buffers, pairs.reshape(-1), out)
        if found:
            # The shuffle counts only the words in use, so a view would hide the rest from it.
            out = out._replace(words=out.words[: out.offsets[found]].copy())
            yield pairs[:found, 0], pairs[:found, 1], out
