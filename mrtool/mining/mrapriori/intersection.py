"""The batch set intersection of the thesis's section 4.5, for sets that are in memory."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of, to_numpy
from mrtool.engine.groups import Groups
from mrtool.engine.keys import in_order
from mrtool.errors import InputError, LimitError
from mrtool.jit import Longs
from mrtool.mining.kernels.tid_sets import BLOCK_LINES, Owners
from mrtool.mining.mrapriori.tid_sets import (
    intersect_families,
    listed_lines,
    pack_block,
    records_of,
)

_WORDS_AT_ONCE = 1 << 20
_MOST_MEMBERS = 2**31 - 1


def intersect(sets: Mapping[Any, Iterable[Any]]) -> pa.Table:
    """What each two of some named sets share, as the columns `first`, `second` and `members`.

    Pairs that share nothing are left out, and cost next to nothing. Pairs are in the order of
    `sets`, and members in rising order.

    >>> intersect({"a": {1, 2}, "b": {2, 3}, "c": {4}}).to_pylist()
    [{'first': 'a', 'second': 'b', 'members': [2]}]
    """
    import pyarrow.compute as pc

    listed = [list(one) for one in sets.values()]
    names, members = _array(list(sets), "names"), _array(list(chain(*listed)), "members")
    distinct = members.unique().sort()
    lines = to_numpy(pc.index_in(members, distinct)) if len(members) else np.empty(0, np.int32)
    owners = np.repeat(np.arange(len(listed)), list(map(len, listed)))
    entries = np.sort(lines.astype(np.int64) << 32 | owners)
    found = list(_common_lines(entries[np.diff(entries, prepend=-1) > 0], len(listed)))
    if not found:
        empty = {"first": names[:0], "second": names[:0]}
        return pa.table(empty | {"members": pa.array([], pa.list_(members.type))})
    if sum(to_numpy(some["count"]).sum() for some in found) > _MOST_MEMBERS:
        raise LimitError(f"the sets share over {_MOST_MEMBERS:,} members; intersect fewer at once")
    key = ("first", "second")
    pairs = Groups.of(in_order(pa.concat_batches(found), key), key)
    offsets, common = listed_lines(pairs.records)
    shared = from_lists(offsets[pairs.starts].astype(np.int32), distinct.take(from_numpy(common)))
    named = {side: names.take(pairs.first(side)) for side in key}
    return pa.Table.from_batches([batch_of(**named, members=shared)])


def _array(values: list[Any], what: str) -> Array:
    complaint = f"the sets' {what} must be all numbers or all text, with no None; convert them"
    try:
        array = pa.array(values, None if values else pa.int64())
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(complaint) from error
    if array.null_count or pa.types.is_nested(array.type):
        raise InputError(complaint)
    return array


def _common_lines(entries: Longs, sets: int) -> Iterator[pa.RecordBatch]:
    """`entries` rise, and each has a line in its high half and a set in its low half."""
    starts, owners = offsets_of(np.bincount(entries >> 32)), entries.astype(np.int32)
    for block in range(0, len(starts) - 1, BLOCK_LINES):
        offsets = starts[block : block + BLOCK_LINES + 1].astype(np.int32)
        present, packed = pack_block(offsets, owners, sets)
        items, unchecked = present.astype(np.int32), np.empty(0, np.int64)
        family = Owners(1, items, np.array([0, len(items)]), unchecked)
        for later, earlier, common in intersect_families(packed, family, _WORDS_AT_ONCE):
            blocks = np.full(len(later), block, np.int32)
            yield records_of(common, blocks, first=items[earlier], second=items[later])
