"""A stable MSD (most significant digit first) radix sort of byte strings.

The values never move. The sort permutes `order`, and beside each entry it keeps a 64-bit *word*:
seven bytes of the value from some depth on, padded with zeros, and then how many bytes the value
has left, up to 8. At depth 0:

    b"tea"          t e a 0 0 0 0 3
    b"teaspoon"     t e a s p o o 8
    b"teaspoons"    t e a s p o o 8

Words compare as their values do, except where they tie and end in 8, as the last two do. Only those
records need their next seven bytes fetched. A word is stored with its top bit flipped, so that
comparing signed integers gives the order of unsigned bytes.

Kernels do not recurse, so the ranges of `order` that are still unsorted wait on a stack.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel

BUCKETS = 256
STACK_ENTRY_SIZE = 3

_PREFIX_BYTES = 7
_MIN_RADIX_RECORDS = 40  # insertion sort is quicker for fewer
_SIGN_BIT = -(2**63)


class RadixSortBuffers(NamedTuple):
    """The first four arrays have one element for each record."""

    order: Ints  # the records' numbers, which are what is sorted
    words: Longs  # the word of each entry of `order`
    spare_order: Ints
    spare_words: Longs
    stack: Ints  # start, stop and depth of each unsorted range; at most one for every two records
    bucket_ends: Ints  # BUCKETS elements


@helper
def _load_words(data: Bytes, offsets: Longs, order: Ints, depth: int, words: Longs) -> None:
    """Fill `words` from the values in `order`, skipping the first `depth` bytes of each."""
    for position in range(len(order)):
        at = offsets[order[position]] + depth
        remaining = offsets[order[position] + 1] - at
        word = 0
        if at + _PREFIX_BYTES <= len(data):
            # A loop of fixed length has no branches. What it reads past the value is masked off.
            for byte in range(_PREFIX_BYTES):
                word |= data[at + byte] << (56 - 8 * byte)
            unused_bits = 64 - 8 * min(remaining, _PREFIX_BYTES)
            word &= (-1 << unused_bits) if remaining > 0 else 0
        else:
            for byte in range(remaining):
                word |= data[at + byte] << (56 - 8 * byte)
        words[position] = (word | min(remaining, _PREFIX_BYTES + 1)) ^ _SIGN_BIT


@helper
def _push(stack: Ints, top: int, start: int, stop: int, depth: int) -> int:
    """Put a range on the stack unless it is too short to need sorting, and return the new top."""
    if stop - start < 2:
        return top
    stack[top] = start
    stack[top + 1] = stop
    stack[top + 2] = depth
    return top + STACK_ENTRY_SIZE


@helper
def _insertion_sort(order: Ints, words: Longs) -> None:
    for position in range(1, len(order)):
        word = words[position]
        record = order[position]
        at = position
        while at > 0 and words[at - 1] > word:
            words[at] = words[at - 1]
            order[at] = order[at - 1]
            at -= 1
        words[at] = word
        order[at] = record


@helper
def _bucket(word: int, shift: int) -> int:
    return ((word ^ _SIGN_BIT) >> shift) & (BUCKETS - 1)


@helper
def _counting_sort(order: Ints, words: Longs, varying_bits: int, buffers: RadixSortBuffers) -> None:
    """Sort by eight bits, from the highest in which the words differ, and set `bucket_ends`."""
    shift = 56
    while shift > 0 and varying_bits >> (shift + 7) == 0:
        shift -= 1

    # Each bucket's entry holds first its size, then its start, and at last its end.
    cursors = buffers.bucket_ends
    for bucket in range(BUCKETS):
        cursors[bucket] = 0
    for at in range(len(words)):
        word = words[at]
        cursors[_bucket(word, shift)] += 1
        buffers.spare_words[at] = word
        buffers.spare_order[at] = order[at]

    start = 0
    for bucket in range(BUCKETS):
        size = cursors[bucket]
        cursors[bucket] = start
        start += size

    for at in range(len(words)):
        word = buffers.spare_words[at]
        bucket = _bucket(word, shift)
        target = cursors[bucket]
        words[target] = word
        order[target] = buffers.spare_order[at]
        cursors[bucket] = target + 1


@helper
def _push_buckets(buffers: RadixSortBuffers, top: int, start: int, depth: int) -> int:
    """Push the buckets of the range at `start`, which has just been through the counting sort."""
    bucket_start = start
    for bucket in range(BUCKETS):
        bucket_stop = start + buffers.bucket_ends[bucket]
        top = _push(buffers.stack, top, bucket_start, bucket_stop, depth)
        bucket_start = bucket_stop
    return top


@helper
def _push_ties(
    data: Bytes,
    offsets: Longs,
    buffers: RadixSortBuffers,
    top: int,
    start: int,
    stop: int,
    depth: int,
) -> int:
    """In a range that is sorted by word, push each run of ties whose values have more bytes."""
    words = buffers.words
    next_depth = depth + _PREFIX_BYTES
    first = start
    for at in range(start + 1, stop + 1):
        if at == stop or words[at] != words[first]:
            if at - first > 1 and (words[first] & 0xFF) > _PREFIX_BYTES:
                _load_words(data, offsets, buffers.order[first:at], next_depth, words[first:at])
                top = _push(buffers.stack, top, first, at, next_depth)
            first = at
    return top


@kernel
def sort_values(data: Bytes, offsets: Longs, buffers: RadixSortBuffers) -> int:
    """Sort `buffers.order` by the values that it points to. Ties keep their order."""
    stack = buffers.stack
    _load_words(data, offsets, buffers.order, 0, buffers.words)
    top = _push(stack, 0, 0, len(buffers.order), 0)
    while top > 0:
        top -= STACK_ENTRY_SIZE
        start = stack[top]
        stop = stack[top + 1]
        depth = stack[top + 2]
        order = buffers.order[start:stop]
        words = buffers.words[start:stop]

        varying_bits = 0
        descents = 0
        for at in range(1, len(words)):
            varying_bits |= words[at] ^ words[0]
            descents += 1 if words[at] < words[at - 1] else 0

        if descents > 0 and len(words) >= _MIN_RADIX_RECORDS:
            _counting_sort(order, words, varying_bits, buffers)
            top = _push_buckets(buffers, top, start, depth)
        else:
            if descents > 0:
                _insertion_sort(order, words)
            top = _push_ties(data, offsets, buffers, top, start, stop, depth)
    return 0
