"""The batch set intersection of the thesis's section 4.5, for sets that are in memory.

Each distinct member becomes a tid and each set an item. All the sets are then one family, whose
pairs are intersected as MRApriori intersects the tid-lists of single items.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of, to_numpy
from mrtool.engine.groups import Groups
from mrtool.engine.keys import sort_batch
from mrtool.errors import InputError, LimitError
from mrtool.jit import Ints, Longs
from mrtool.mining.kernels.tid_sets import BLOCK_TIDS, ItemsetFamilies
from mrtool.mining.mrapriori.tid_sets import intersect_families, list_tids, pack_block, to_records

_WORDS_AT_ONCE = 1 << 20
_MAX_MEMBERS = 2**31 - 1  # the offsets of an Arrow list have 32 bits
_PAIR = ("first", "second")


def intersect(sets: Mapping[Any, Iterable[Any]]) -> pa.Table:
    """Return the intersection of every two named sets, as `first`, `second` and `members`.

    Pairs that share nothing are left out, and cost next to nothing. Pairs are in the order of
    `sets`, and members in rising order.

    >>> intersect({"a": {1, 2}, "b": {2, 3}, "c": {4}}).to_pylist()
    [{'first': 'a', 'second': 'b', 'members': [2]}]
    """
    member_lists = [list(members) for members in sets.values()]
    names = _to_arrow(list(sets), "names")
    members = _to_arrow(list(chain.from_iterable(member_lists)), "members")
    distinct = members.unique().sort()
    starts, set_numbers = _transpose(members, distinct, list(map(len, member_lists)))
    batches = list(_intersect_blocks(starts, set_numbers, len(names)))
    if not batches:
        no_members = pa.array([], pa.list_(members.type))
        return pa.table({"first": names[:0], "second": names[:0], "members": no_members})
    if sum(to_numpy(batch["count"]).sum() for batch in batches) > _MAX_MEMBERS:
        raise LimitError(f"the sets share over {_MAX_MEMBERS:,} members; intersect fewer at once")
    # A pair has one record for each block in which its sets overlap.
    pairs = Groups.from_sorted(sort_batch(pa.concat_batches(batches), _PAIR), _PAIR)
    offsets, tids = list_tids(pairs.records)
    result = batch_of(
        first=names.take(pairs.first("first")),
        second=names.take(pairs.first("second")),
        members=from_lists(offsets[pairs.starts].astype(np.int32), distinct.take(from_numpy(tids))),
    )
    return pa.Table.from_batches([result])


def _to_arrow(values: list[Any], what: str) -> Array:
    message = f"the sets' {what} must be all numbers or all text, with no None; convert them"
    try:
        array = pa.array(values, None if values else pa.int64())
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(message) from error
    if array.null_count or pa.types.is_nested(array.type):
        raise InputError(message)
    return array


def _transpose(members: Array, distinct: Array, set_sizes: list[int]) -> tuple[Longs, Ints]:
    """Return for each distinct member the numbers of the sets that hold it, as offsets and values.

    `members` has those of all sets, end to end, and a set may repeat one.
    """
    import pyarrow.compute as pc

    tids = to_numpy(pc.index_in(members, distinct)) if len(members) else np.empty(0, np.int32)
    set_numbers = np.repeat(np.arange(len(set_sizes)), set_sizes)
    # With the tid in the high half and the set in the low half, one sort orders by both.
    entries = np.sort((tids.astype(np.int64) << 32) | set_numbers)
    entries = entries[np.diff(entries, prepend=-1) > 0]
    return offsets_of(np.bincount(entries >> 32)), entries.astype(np.int32)


def _intersect_blocks(starts: Longs, set_numbers: Ints, set_count: int) -> Iterator[pa.RecordBatch]:
    """Yield a record for each two sets and each block of tids in which they overlap."""
    for first_tid in range(0, len(starts) - 1, BLOCK_TIDS):
        offsets = starts[first_tid : first_tid + BLOCK_TIDS + 1].astype(np.int32)
        present, tid_sets = pack_block(offsets, set_numbers, set_count)
        items = present.astype(np.int32)
        family = ItemsetFamilies(
            length=1,
            items=items,
            starts=np.array([0, len(items)]),
            bloom_filter=np.empty(0, np.int64),
        )
        for later, earlier, common in intersect_families(tid_sets, family, _WORDS_AT_ONCE):
            blocks = np.full(len(later), first_tid, np.int32)
            yield to_records(common, blocks, first=items[earlier], second=items[later])
