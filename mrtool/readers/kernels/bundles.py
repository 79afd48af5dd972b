"""Packing many keyed lists into a few records for the shuffle, and gathering them again.

An entry is these 32-bit words: its position, its key's size in bytes, its number of items, its
key and its items.
"""

from typing import NamedTuple

from mrtool.jit import BLOCK, Bytes, Ints, Longs, copy_block, kernel, load_word

HEAD_WORDS = 3


class BundleEntries(NamedTuple):
    positions: Ints
    key_offsets: Longs
    keys: Bytes  # with BLOCK bytes of slack
    offsets: Ints
    items: Ints


@kernel
def bundle(entries: BundleEntries, buckets: Longs, ends: Longs, words: Ints) -> int:
    """Write the entries bucket by bucket. `ends` starts as zeros, and gets each bucket's end."""
    positions, key_offsets, keys, offsets, items = entries
    for entry in range(len(positions)):
        key_words = key_offsets[entry + 1] - key_offsets[entry] + 3 >> 2
        ends[buckets[entry]] += HEAD_WORDS + key_words + offsets[entry + 1] - offsets[entry]
    total = 0
    for bucket in range(len(ends)):
        ends[bucket], total = total, total + ends[bucket]
    for entry in range(len(positions)):
        to = ends[buckets[entry]]
        words[to] = positions[entry]
        words[to + 1] = key_offsets[entry + 1] - key_offsets[entry]
        words[to + 2] = offsets[entry + 1] - offsets[entry]
        to += HEAD_WORDS
        for at in range(key_offsets[entry], key_offsets[entry + 1], 4):
            words[to] = load_word(keys, at)
            to += 1
        for at in range(offsets[entry], offsets[entry + 1]):
            words[to] = items[at]
            to += 1
        ends[buckets[entry]] = to
    return total


@kernel
def unbundle(words: Ints, size: int, as_bytes: Bytes, out: BundleEntries) -> int:
    """Read `words[:size]` and give the number of entries. All arrays need BLOCK of slack."""
    at = count = key_end = filled = 0
    out.key_offsets[0] = out.offsets[0] = 0
    while at < size:
        out.positions[count], key_bytes, length = words[at], words[at + 1], words[at + 2]
        at += HEAD_WORDS
        for done in range(0, key_bytes, BLOCK):
            copy_block(out.keys, key_end + done, as_bytes, 4 * at + done)
        at += key_bytes + 3 >> 2
        for done in range(0, length, BLOCK):
            copy_block(out.items, filled + done, words, at + done)
        at += length
        key_end += key_bytes
        filled += length
        count += 1
        out.key_offsets[count], out.offsets[count] = key_end, filled
    return count


@kernel
def gather(
    entries: BundleEntries, owners: Ints, positions: Ints, offsets: Ints, items: Ints
) -> int:
    """Join the lists of each owner, in order, and give it the position of its first.

    `offsets` starts as zeros.
    """
    for entry in range(len(owners)):
        offsets[owners[entry]] += entries.offsets[entry + 1] - entries.offsets[entry]
    for owner in range(1, len(offsets)):
        offsets[owner] += offsets[owner - 1]
    for entry in range(len(owners) - 1, -1, -1):
        owner, start = owners[entry], entries.offsets[entry]
        length = entries.offsets[entry + 1] - start
        to = offsets[owner] - length
        offsets[owner], positions[owner] = to, entries.positions[entry]
        for at in range(length):
            items[to + at] = entries.items[start + at]
    return 0
