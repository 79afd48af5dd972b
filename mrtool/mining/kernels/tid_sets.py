"""Packed tid-lists (tid sets), and the thesis's batch set intersection, which joins them.

A tid is a basket's number, which the thesis calls a line number. Here tids count from the start of
a *block* of at most BLOCK_TIDS baskets. A 32-bit word holds up to 16 neighbouring tids: its high
half is their *bucket*, `tid // 16`, and its low half has a bit for each. The set {0, 3, 17} is

    0x0000_0009  0x0001_0002

So a sparse set takes four bytes a tid, a dense one two bits, and the same code serves both.

To intersect all pairs of sets in a family, the sets are added one by one to an inverted index from
each bucket to the sets that have a word in it. That index is the family's horizontal layout (line
space). A set meets only the earlier ones in its own buckets, so other pairs cost next to nothing.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel, popcount, trailing_zeros
from mrtool.mining.kernels.candidates import FAMILY, LATER, has_frequent_subsets, itemset_hash

BUCKET_TIDS = 16
BLOCK_BUCKETS = 1 << 15
BLOCK_TIDS = BUCKET_TIDS * BLOCK_BUCKETS
_TID_BITS = 0xFFFF


class TidSets(NamedTuple):
    """Set s has `counts[s]` tids, packed in `words[offsets[s]:offsets[s + 1]]` in rising order."""

    offsets: Ints
    words: Ints
    counts: Ints


class ItemsetFamilies(NamedTuple):
    """The itemset of each tid set, in families that differ only in their last item."""

    length: int
    items: Ints  # a flat matrix, with `length` items for each set
    starts: Longs  # the first set of each family, and then the number of sets
    bloom_filter: Longs  # of the frequent itemsets of this length; not read if that is 1


class IntersectionBuffers(NamedTuple):
    """The inverted index of one family, and the intersections with its current set."""

    cursor: Longs  # as that of `apriori_gen`
    bucket_starts: Ints  # by bucket, into `entries`
    bucket_ends: Ints
    entries: Longs  # a set's number, above the 16 bits that it has in the bucket
    common_words: Ints  # laid out like the sets' words: what each shares with the current set
    common_ends: Ints  # by set, into `common_words`; equal to the sets' offsets between uses
    overlaps: Longs  # a bit for each set that shares a tid with the current one; 0 between uses


@helper
def _bucket_of(word: int) -> int:
    return word >> 16


@helper
def _with_bits(word: int, bits: int) -> int:
    """Return the word of the same bucket that has only the given tids."""
    return (word & ~_TID_BITS) | bits


@kernel
def pack_tids(offsets: Ints, items: Ints, ends: Ints, out: TidSets) -> int:
    """Turn a block's baskets into a tid set for each item.

    `ends` is working memory with an element for each item. It, `out.offsets` and `out.counts` must
    start as zeros.
    """
    # Count each item's words. Here `ends` has one more than the last bucket that held the item.
    for tid in range(len(offsets) - 1):
        bucket = tid >> 4
        for at in range(offsets[tid], offsets[tid + 1]):
            item = items[at]
            out.counts[item] += 1
            out.offsets[item + 1] += 1 if ends[item] <= bucket else 0
            ends[item] = bucket + 1
    # From here on, `ends` has the end of each item's words so far.
    for item in range(len(ends)):
        ends[item] = out.offsets[item]
        out.offsets[item + 1] += out.offsets[item]
    for tid in range(len(offsets) - 1):
        bucket = tid >> 4
        for at in range(offsets[tid], offsets[tid + 1]):
            item = items[at]
            end = ends[item]
            if end == out.offsets[item] or _bucket_of(out.words[end - 1]) != bucket:
                out.words[end] = bucket << 16
                end += 1
                ends[item] = end
            out.words[end - 1] |= 1 << (tid & 15)
    return 0


@kernel
def unpack_tids(words: Ints, tids: Longs) -> int:
    """List the tids of some words, and return how many there are."""
    found = 0
    for at in range(len(words)):
        bits = words[at] & _TID_BITS
        while bits:
            tids[found] = _bucket_of(words[at]) * BUCKET_TIDS + trailing_zeros(bits)
            found += 1
            bits &= bits - 1
    return found


@kernel
def mark_live_tids(words: Ints, min_sets: int, tallies: Bytes, live_bits: Ints) -> int:
    """Mark each tid that has now been seen in `min_sets` sets, and return how many are new.

    `tallies` is by tid and `live_bits` by bucket. Both start as zeros, and carry over from one call
    to the next. A live tid is tallied no further, so its byte cannot overflow.
    """
    found = 0
    for at in range(len(words)):
        bucket = _bucket_of(words[at])
        bits = words[at] & _TID_BITS & ~live_bits[bucket]
        while bits:
            lowest_bit = bits & -bits
            tid = bucket * BUCKET_TIDS + trailing_zeros(bits)
            tallies[tid] += 1
            is_live = tallies[tid] == min_sets
            live_bits[bucket] |= lowest_bit if is_live else 0
            found += 1 if is_live else 0
            bits &= bits - 1
    return found


@kernel
def keep_live_tids(sets: TidSets, live_bits: Ints, out: TidSets) -> int:
    """Copy sets with only their live tids, and return the number of words written."""
    size = 0
    out.offsets[0] = 0
    for number in range(len(sets.counts)):
        count = 0
        for at in range(sets.offsets[number], sets.offsets[number + 1]):
            word = sets.words[at]
            bits = word & live_bits[_bucket_of(word)]
            # An empty word is written too and then overwritten, which avoids a branch.
            out.words[size] = _with_bits(word, bits)
            size += 1 if bits != 0 else 0
            count += popcount(bits)
        out.offsets[number + 1] = size
        out.counts[number] = count
    return size


@helper
def _reset_index(family_words: Ints, buffers: IntersectionBuffers) -> None:
    """Give each bucket that a family uses an empty stretch of `entries` that is long enough."""
    starts = buffers.bucket_starts
    ends = buffers.bucket_ends
    for at in range(len(family_words)):
        bucket = _bucket_of(family_words[at])
        starts[bucket] = -1
        ends[bucket] = 0
    for at in range(len(family_words)):
        ends[_bucket_of(family_words[at])] += 1
    total = 0
    for at in range(len(family_words)):
        bucket = _bucket_of(family_words[at])
        if starts[bucket] < 0:
            size = ends[bucket]
            starts[bucket] = total
            ends[bucket] = total
            total += size


@helper
def _intersect_and_index(words: Ints, later: int, buffers: IntersectionBuffers) -> None:
    """Intersect the set `later` with all those in the index, and then add it to the index."""
    for at in range(len(words)):
        word = words[at]
        bucket = _bucket_of(word)
        for entry in range(buffers.bucket_starts[bucket], buffers.bucket_ends[bucket]):
            bits = buffers.entries[entry] & word & _TID_BITS
            if bits:
                earlier = buffers.entries[entry] >> 16
                buffers.common_words[buffers.common_ends[earlier]] = _with_bits(word, bits)
                buffers.common_ends[earlier] += 1
                buffers.overlaps[earlier >> 6] |= 1 << (earlier & 63)
        buffers.entries[buffers.bucket_ends[bucket]] = (later << 16) | (word & _TID_BITS)
        buffers.bucket_ends[bucket] += 1


@helper
def _write_set(out: TidSets, number: int, words: Ints) -> None:
    target = out.words[out.offsets[number] :]
    count = 0
    for at in range(len(words)):
        target[at] = words[at]
        count += popcount(words[at] & _TID_BITS)
    out.offsets[number + 1] = out.offsets[number] + len(words)
    out.counts[number] = count


@helper
def _write_intersections(
    offsets: Ints,
    families: ItemsetFamilies,
    family_start: int,
    later: int,
    buffers: IntersectionBuffers,
    pairs: Ints,
    out: TidSets,
    found: int,
) -> int:
    """Empty the buffers of the intersections with `later`, and write those that are not pruned.

    `out` has `found` sets already. Return how many it has afterwards.
    """
    length = families.length
    parent = families.items[later * length : (later + 1) * length]
    parent_hash = itemset_hash(parent)
    for word in range(family_start >> 6, (later >> 6) + 1):
        overlaps = buffers.overlaps[word]
        buffers.overlaps[word] = 0
        while overlaps:
            earlier = 64 * word + trailing_zeros(overlaps)
            overlaps &= overlaps - 1
            last = families.items[(earlier + 1) * length - 1]
            if has_frequent_subsets(families.bloom_filter, parent[: length - 1], parent_hash, last):
                pairs[2 * found] = later
                pairs[2 * found + 1] = earlier
                common = buffers.common_words[offsets[earlier] : buffers.common_ends[earlier]]
                _write_set(out, found, common)
                found += 1
            buffers.common_ends[earlier] = offsets[earlier]
    return found


@kernel
def intersect_tid_sets(
    sets: TidSets,
    families: ItemsetFamilies,
    buffers: IntersectionBuffers,
    pairs: Ints,
    out: TidSets,
) -> int:
    """Intersect each set with the earlier ones of its family, and return how many were written.

    This is apriori-gen on tid sets. For each two that share a tid and survive the prune step, the
    numbers of the later and the earlier go in `pairs`, and their intersection in `out`. It stops
    when `out` might overflow, and the next call resumes from the cursor.
    """
    offsets = sets.offsets
    cursor = buffers.cursor
    found = 0
    out.offsets[0] = 0
    for family in range(cursor[FAMILY], len(families.starts) - 1):
        start, stop = families.starts[family], families.starts[family + 1]
        if stop - start < 2:
            continue
        for later in range(max(start, cursor[LATER]), stop):
            max_words = out.offsets[found] + offsets[later] - offsets[start]
            max_sets = found + later - start
            if max_words > len(out.words) or max_sets > len(out.counts):
                cursor[FAMILY] = family
                cursor[LATER] = later
                return found
            if later == start:
                _reset_index(sets.words[offsets[start] : offsets[stop]], buffers)
            _intersect_and_index(sets.words[offsets[later] : offsets[later + 1]], later, buffers)
            found = _write_intersections(
                offsets, families, start, later, buffers, pairs, out, found
            )
    cursor[FAMILY] = len(families.starts) - 1
    return found
