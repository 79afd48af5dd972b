"""Packing many keyed lists of items into a few records for the shuffle, and unpacking them.

A bundle is the entries of one bucket, end to end. An entry is these 32-bit words:

    position | bytes in the key | number of items | the key, padded to whole words | the items

So the key `A-117` at position 9, with the items 4 and 2, is 9, 5, 2, `A-11`, `7`, 4, 2. Bundles
can be concatenated, and the result is a bundle.
"""

from typing import NamedTuple

from mrtool.jit import BLOCK, Bytes, Ints, Longs, copy_block, helper, kernel, load_word

HEADER_WORDS = 3
WORD_BYTES = 4


class BundleEntries(NamedTuple):
    """Entries as columns. `key_offsets` divides `keys` among them, and `offsets` `items`."""

    positions: Ints
    key_offsets: Longs
    keys: Bytes  # with BLOCK bytes of slack
    offsets: Ints
    items: Ints


@helper
def _words_for(size_bytes: int) -> int:
    return (size_bytes + 3) >> 2


@kernel
def pack_bundles(entries: BundleEntries, buckets: Longs, ends: Longs, words: Ints) -> int:
    """Write the entries bucket by bucket, by a stable counting sort. Return the number of words.

    `ends` must start as zeros, and receives the end of each bucket in `words`.
    """
    positions, key_offsets, keys, offsets, items = entries
    for entry in range(len(positions)):
        key_words = _words_for(key_offsets[entry + 1] - key_offsets[entry])
        ends[buckets[entry]] += HEADER_WORDS + key_words + offsets[entry + 1] - offsets[entry]
    # Each bucket's size becomes its start, which then moves to its end as the bucket fills.
    total = 0
    for bucket in range(len(ends)):
        size = ends[bucket]
        ends[bucket] = total
        total += size
    for entry in range(len(positions)):
        to = ends[buckets[entry]]
        words[to] = positions[entry]
        words[to + 1] = key_offsets[entry + 1] - key_offsets[entry]
        words[to + 2] = offsets[entry + 1] - offsets[entry]
        to += HEADER_WORDS
        for at in range(key_offsets[entry], key_offsets[entry + 1], WORD_BYTES):
            words[to] = load_word(keys, at)
            to += 1
        for at in range(offsets[entry], offsets[entry + 1]):
            words[to] = items[at]
            to += 1
        ends[buckets[entry]] = to
    return total


@kernel
def unpack_bundle(words: Ints, size: int, as_bytes: Bytes, out: BundleEntries) -> int:
    """Read the entries in `words[:size]`, and return their number.

    `as_bytes` is the same memory as `words`. All arrays need BLOCK elements of slack.
    """
    at = count = key_end = items_end = 0
    out.key_offsets[0] = out.offsets[0] = 0
    while at < size:
        out.positions[count] = words[at]
        key_bytes = words[at + 1]
        length = words[at + 2]
        at += HEADER_WORDS
        for done in range(0, key_bytes, BLOCK):
            copy_block(out.keys, key_end + done, as_bytes, WORD_BYTES * at + done)
        at += _words_for(key_bytes)
        for done in range(0, length, BLOCK):
            copy_block(out.items, items_end + done, words, at + done)
        at += length
        key_end += key_bytes
        items_end += length
        count += 1
        out.key_offsets[count] = key_end
        out.offsets[count] = items_end
    return count


@kernel
def concatenate_by_basket(
    entries: BundleEntries, baskets: Ints, positions: Ints, offsets: Ints, items: Ints
) -> int:
    """Concatenate the items of the entries of each basket, in order. `baskets` has each entry's.

    A basket gets the position of its first entry. `offsets` must start as zeros.
    """
    for entry in range(len(baskets)):
        offsets[baskets[entry]] += entries.offsets[entry + 1] - entries.offsets[entry]
    for basket in range(1, len(offsets)):
        offsets[basket] += offsets[basket - 1]
    # Each offset is now its basket's end. Filling from the back moves it to the basket's start.
    for entry in range(len(baskets) - 1, -1, -1):
        basket = baskets[entry]
        start = entries.offsets[entry]
        length = entries.offsets[entry + 1] - start
        to = offsets[basket] - length
        offsets[basket] = to
        positions[basket] = entries.positions[entry]
        for at in range(length):
            items[to + at] = entries.items[start + at]
    return 0
