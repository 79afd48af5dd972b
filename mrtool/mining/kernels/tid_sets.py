"""Packed sets of lines, and the batch intersection that joins them.

Lines are numbered within a block. A word holds 16 neighbours: their place in the block in its
high half, and a bit for each in its low half. The set {0, 3, 17} is the words

    0x0000_0009  0x0001_0002

So a sparse set takes four bytes a line, a dense one two bits, and the same code serves both.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel, popcount, trailing_zeros
from mrtool.mining.kernels.candidates import FAMILY, FIRST, has_frequent_subsets, itemset_key

WORD_LINES = 16
BLOCK_WORDS = 1 << 15
BLOCK_LINES = WORD_LINES * BLOCK_WORDS
_BITS = 0xFFFF


class LineSets(NamedTuple):
    """Set s is `words[offsets[s]:offsets[s + 1]]`, in rising order."""

    offsets: Ints
    words: Ints
    counts: Ints


class Owners(NamedTuple):
    """The owners of some line sets: rows of a matrix, in families that share all but the last."""

    length: int
    items: Ints
    families: Longs
    known: Longs  # the filter for the subset check


class Join(NamedTuple):
    """The horizontal form of one family: for each place in the block, the sets that are there."""

    cursor: Longs
    starts: Ints  # by place, into `present`
    ends: Ints
    present: Longs  # a set's number, above its bits at that place
    common: Ints  # laid out like the sets' words: what each shares with the current set
    common_ends: Ints
    is_met: Longs  # a bit for each set that shares a line with the current one


@kernel
def pack_lines(offsets: Ints, items: Ints, ends: Ints, out: LineSets) -> int:
    """Turn a block's lines into a set for each item. `ends` and the counts start as zeros."""
    for line in range(len(offsets) - 1):
        for at in range(offsets[line], offsets[line + 1]):
            item = items[at]
            out.counts[item] += 1
            out.offsets[item + 1] += ends[item] <= line >> 4
            ends[item] = (line >> 4) + 1
    for item in range(len(ends)):
        ends[item] = out.offsets[item]
        out.offsets[item + 1] += out.offsets[item]
    for line in range(len(offsets) - 1):
        for at in range(offsets[line], offsets[line + 1]):
            item = items[at]
            end = ends[item]
            if end == out.offsets[item] or out.words[end - 1] >> 16 != line >> 4:
                out.words[end] = line >> 4 << 16
                ends[item] = end = end + 1
            out.words[end - 1] |= 1 << (line & 15)
    return 0


@kernel
def unpack_lines(words: Ints, lines: Longs) -> int:
    """List the lines of some words, and return how many."""
    found = 0
    for at in range(len(words)):
        bits = words[at] & _BITS
        while bits:
            lines[found] = (words[at] >> 16) * WORD_LINES + trailing_zeros(bits)
            found += 1
            bits &= bits - 1
    return found


@kernel
def mark_living(words: Ints, needed: int, tallies: Bytes, living: Ints) -> int:
    """Set the bit of each line that has now been in `needed` sets. Return how many are new."""
    found = 0
    for at in range(len(words)):
        place = words[at] >> 16
        bits = words[at] & _BITS & ~living[place]
        while bits:
            line = place * WORD_LINES + trailing_zeros(bits)
            tallies[line] += 1
            is_living = int(tallies[line] == needed)
            living[place] |= (bits & -bits) * is_living
            found += is_living
            bits &= bits - 1
    return found


@kernel
def keep_living(sets: LineSets, living: Ints, out: LineSets) -> int:
    """Copy sets without their dead lines, and return the number of words."""
    size = out.offsets[0] = 0
    for one in range(len(sets.counts)):
        count = 0
        for at in range(sets.offsets[one], sets.offsets[one + 1]):
            word = sets.words[at]
            bits = word & living[word >> 16]
            out.words[size] = word & ~_BITS | bits
            size += bits != 0
            count += popcount(bits)
        out.offsets[one + 1], out.counts[one] = size, count
    return size


@helper
def _lay_out(words: Ints, join: Join) -> None:
    """Give each place that a family's words have its empty stretch of `present`."""
    for at in range(len(words)):
        join.starts[words[at] >> 16], join.ends[words[at] >> 16] = -1, 0
    for at in range(len(words)):
        join.ends[words[at] >> 16] += 1
    total = 0
    for at in range(len(words)):
        place = words[at] >> 16
        if join.starts[place] < 0:
            size = join.ends[place]
            join.starts[place] = join.ends[place] = total
            total += size


@helper
def _meet_earlier(words: Ints, own: int, join: Join) -> None:
    """Join a set, line by line, with the earlier ones that are there, and then add it to them."""
    for at in range(len(words)):
        word = words[at]
        place = word >> 16
        for entry in range(join.starts[place], join.ends[place]):
            bits = join.present[entry] & word & _BITS
            if bits:
                other = join.present[entry] >> 16
                join.common[join.common_ends[other]] = word & ~_BITS | bits
                join.common_ends[other] += 1
                join.is_met[other >> 6] |= 1 << (other & 63)
        join.present[join.ends[place]] = own << 16 | word & _BITS
        join.ends[place] += 1


@helper
def _append(out: LineSets, found: int, words: Ints) -> None:
    target, count = out.words[out.offsets[found] :], 0
    for at in range(len(words)):
        target[at] = words[at]
        count += popcount(words[at] & _BITS)
    out.offsets[found + 1], out.counts[found] = out.offsets[found] + len(words), count


@kernel
def join_lines(sets: LineSets, owners: Owners, join: Join, pairs: Ints, out: LineSets) -> int:
    """Intersect each set with the earlier ones of its family, until `out` may overflow.

    Give the pairs that share a line and pass the subset check, and return how many.
    """
    offsets, length = sets.offsets, owners.length
    found = out.offsets[0] = 0
    for family in range(join.cursor[FAMILY], len(owners.families) - 1):
        start, stop = owners.families[family], owners.families[family + 1]
        if stop - start < 2:
            continue
        for own in range(max(start, join.cursor[FIRST]), stop):
            most_words = out.offsets[found] + offsets[own] - offsets[start]
            if most_words > len(out.words) or found + own - start > len(out.counts):
                join.cursor[FAMILY], join.cursor[FIRST] = family, own
                return found
            if own == start:
                _lay_out(sets.words[offsets[start] : offsets[stop]], join)
            _meet_earlier(sets.words[offsets[own] : offsets[own + 1]], own, join)
            items = owners.items[own * length : (own + 1) * length]
            key = itemset_key(items)
            for group in range(start >> 6, (own >> 6) + 1):
                met, join.is_met[group] = join.is_met[group], 0
                while met:
                    other = 64 * group + trailing_zeros(met)
                    met &= met - 1
                    last = owners.items[(other + 1) * length - 1]
                    if has_frequent_subsets(owners.known, items[: length - 1], key, last):
                        pairs[2 * found], pairs[2 * found + 1] = own, other
                        _append(out, found, join.common[offsets[other] : join.common_ends[other]])
                        found += 1
                    join.common_ends[other] = offsets[other]
    join.cursor[FAMILY] = len(owners.families) - 1
    return found
